#include "shard/body_reader.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "store/too_new.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// Copying more than this costs the shard more than handing the read to another thread.
constexpr std::size_t read_at_once_bytes_max = 128 << 10;

bool follows(BodyPlace place, BodyPlace run) {
  return place.segment == run.segment && place.offset == run.offset + run.bytes;
}

}  // namespace

std::string read_stored_body(Log& log, BodyPlace place) {
  try {
    return log.read_body(place);
  } catch (const StoreDamaged&) {
    return {};
  }
}

bool BodyReader::fill_from_memory(Answer& answer) {
  std::vector<BodyPlace>& places = answer.bodies;
  const auto fill_one = [&](std::size_t at, std::string_view stored) {
    pb::Message& message = *answer.reply.mutable_messages(static_cast<int>(at));
    try {
      const auto body = open_body(stored, message.sequence());
      if (body) message.set_body(body->data(), body->size());
      return body.has_value();
    } catch (const StoreTooNew&) {
      return false;  // fill_from_store hits the same error, and fails the call.
    }
  };
  for (std::size_t first = 0, end = 0; first < places.size(); first = end) {
    end = first + 1;
    if (const auto stored = commit_.cached(places[first])) {
      fill_one(first, *stored);
      places[first] = {};
      continue;
    }
    // Adjacent bodies are in the same frame, so none of them is cached, and one read gets them all.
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
  bool cold = false;
  for (const BodyPlace& place : places) {
    if (place.segment == 0) continue;
    commit_.pin(place.segment);
    cold = true;
  }
  return cold;
}

void BodyReader::fill_from_store(Answer answer, absl::AnyInvocable<void(Answer&)> done) {
  readers_.post(
      [this, alive = session_.shared_from_this(), answer = std::move(answer), done = std::move(done)]() mutable {
        try {
          for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
            if (answer.bodies[at].segment == 0) continue;
            pb::Message& message = *answer.reply.mutable_messages(static_cast<int>(at));
            message.set_body(std::string(open(read_stored_body(log_, answer.bodies[at]), message.sequence())));
          }
        } catch (const StoreError& error) {
          log_error(fmt::format("Shard {} cannot read a message: {}", session_.shard(), error.what()));
          answer.reply.set_outcome(pb::UNAVAILABLE);
        }
        session_.loop().post(
            [this, alive = std::move(alive), answer = std::move(answer), done = std::move(done)]() mutable {
              for (const BodyPlace& place : answer.bodies) {
                if (place.segment != 0) commit_.unpin(place.segment);
              }
              done(answer);
            });
      });
}

std::string_view BodyReader::open(std::string_view stored, Sequence sequence) {
  if (const auto body = open_body(stored, sequence)) return *body;
  const MessageId id = message_id(session_.shard(), sequence);
  log_error(
      fmt::format("Shard {} found the body of message {} damaged, and sets its bytes aside", session_.shard(), id));
  readers_.post([this, id, stored = std::string(stored), alive = session_.shared_from_this()]() mutable {
    try {
      log_.set_aside(id, stored);
    } catch (const StoreError& error) {
      log_error(fmt::format("Shard {} cannot keep the bytes of message {}: {}", session_.shard(), id, error.what()));
    }
    session_.loop().post([alive = std::move(alive)] {});  // A session must be destroyed on its own loop.
  });
  return {};
}

}  // namespace sluice
