#include "broker/bodies_at_hand.h"

#include <algorithm>
#include <vector>

namespace sluice {
namespace {

// Copying more than this costs the shard more than handing the read to another thread.
constexpr std::size_t read_at_once_bytes_max = 128 << 10;

bool follows(BodyPlace place, BodyPlace run) {
  return place.segment == run.segment && place.offset == run.offset + run.bytes;
}

}  // namespace

bool fill_body(pb::Message& message, std::string_view stored) {
  const auto body = open_body(stored, message.sequence());
  if (body) message.set_body(body->data(), body->size());
  return body.has_value();
}

void BodiesAtHand::fill(Answer& answer) {
  std::vector<BodyPlace>& places = answer.bodies;
  const auto fill_one = [&](std::size_t at, std::string_view stored) {
    return fill_body(*answer.reply.mutable_messages(static_cast<int>(at)), stored);
  };
  for (std::size_t first = 0, end = 0; first < places.size(); first = end) {
    end = first + 1;
    if (const auto stored = commit_.cached(places[first])) {
      fill_one(first, *stored);
      places[first] = {};
      continue;
    }
    // Neighbours share a frame, so none of them is cached, and one read takes them all.
    BodyPlace run = places[first];
    while (end < places.size() && follows(places[end], run)) run.bytes += places[end++].bytes;
    if (run.bytes > read_at_once_bytes_max) continue;
    buffer_.resize(std::max<std::size_t>(buffer_.size(), run.bytes));
    if (!log_.read_at_once(run.segment, run.offset, {buffer_.data(), run.bytes})) continue;
    for (std::size_t at = first; at < end; ++at) {
      const std::string_view stored =
          std::string_view(buffer_).substr(places[at].offset - run.offset, places[at].bytes);
      if (fill_one(at, stored)) places[at] = {};
    }
  }
}

}  // namespace sluice
