#include "shard/body_reader.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include <fmt/format.h>

#include "store/too_new.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// Copying more than this costs the shard more than handing the read to another thread.
constexpr std::size_t read_at_once_bytes_max = 128 << 10;

constexpr Millis pause_between_reports{10'000};

bool follows(BodyPlace place, BodyPlace run) {
  return place.segment == run.segment && place.offset == run.offset + run.bytes;
}

// A body's place is cleared once it is filled in.
bool unfilled(BodyPlace place) { return place.segment != 0; }

std::vector<BodyPlace> unfilled_places(const Answer& answer) {
  std::vector<BodyPlace> places;
  std::ranges::copy_if(answer.bodies, std::back_inserter(places), unfilled);
  return places;
}

// Leaves a body that does not open to fill_from_store, which knows what to do about it.
void fill_if_sound(Answer& answer, std::size_t at, std::string_view stored) {
  pb::Message& message = *answer.reply.mutable_messages(static_cast<int>(at));
  try {
    const auto body = open_body(stored, message.sequence());
    if (!body) return;
    message.mutable_body()->assign(*body);
    answer.bodies[at] = {};
  } catch (const StoreTooNew&) {
    return;
  }
}

}  // namespace

bool BodyReader::fill_from_memory(const pb::Command& asked, Answer& answer) {
  fill_from_cache(answer);
  if (std::ranges::none_of(answer.bodies, unfilled)) return false;
  log_.distant() ? fill_from_read_ahead(asked, answer) : fill_from_page_cache(answer);
  bool cold = false;
  for (const BodyPlace& place : answer.bodies) {
    if (!unfilled(place)) continue;
    commit_.pin(place.segment);
    cold = true;
  }
  return cold;
}

void BodyReader::fill_from_cache(Answer& answer) {
  for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
    const auto stored = commit_.cached(answer.bodies[at]);
    if (!stored) continue;
    fill_if_sound(answer, at, *stored);
    answer.bodies[at] = {};  // The store may not have it yet.
  }
}

void BodyReader::fill_from_page_cache(Answer& answer) {
  const std::vector<BodyPlace>& places = answer.bodies;
  for (std::size_t first = 0, end = 0; first < places.size(); first = end) {
    end = first + 1;
    BodyPlace run = places[first];
    if (!unfilled(run)) continue;
    while (end < places.size() && follows(places[end], run)) run.bytes += places[end++].bytes;
    if (run.bytes > read_at_once_bytes_max) continue;
    buffer_.resize(std::max<std::size_t>(buffer_.size(), run.bytes));
    if (!log_.read_at_once(run.segment, run.offset, {buffer_.data(), run.bytes})) continue;
    for (std::size_t at = first; at < end; ++at)
      fill_if_sound(answer, at, std::string_view(buffer_).substr(places[at].offset - run.offset, places[at].bytes));
  }
}

void BodyReader::fill_from_read_ahead(const pb::Command& asked, Answer& answer) {
  const std::vector<BodyPlace> old = unfilled_places(answer);
  for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
    if (const auto stored = ahead_.find(answer.bodies[at])) fill_if_sound(answer, at, *stored);
  }
  ahead_.follow(asked, answer, old);
}

Task<> BodyReader::fill_from_store(Answer& answer) {
  const std::vector<BodyPlace> places = unfilled_places(answer);
  try {
    if (log_.distant()) {
      Pending<BodiesRead> read;
      shared_.read(places, read.resolver());
      fill_rest(answer, co_await read);
    } else {
      Job read = [&] { fill_rest(answer, log_.read_bodies(places)); };
      co_await run_on(readers_, std::move(read));
    }
  } catch (const StoreError& error) {
    report_failure(error.what());
    answer.reply.set_outcome(pb::UNAVAILABLE);
  }
  for (const BodyPlace& place : places) commit_.unpin(place.segment);
}

// Throws StoreError if any could not be read, after filling in the others. Safe from any thread.
void BodyReader::fill_rest(Answer& answer, BodiesRead read) {
  auto next = read.bodies.begin();
  for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
    if (!unfilled(answer.bodies[at])) continue;
    pb::Message& message = *answer.reply.mutable_messages(static_cast<int>(at));
    std::optional<std::string>& stored = *next++;
    if (!stored) continue;
    // In place, since fresh memory for a large body costs more than the read.
    stored->erase(0, stored->size() - open(*stored, message.sequence()).size());
    message.set_body(std::move(*stored));
  }
  if (!read.error.empty()) throw StoreError(read.error);
}

void BodyReader::report_failure(std::string_view error) {
  if (session_.ended() || session_.loop().now() < quiet_until_) return;
  quiet_until_ = session_.loop().now() + pause_between_reports;
  log_error(fmt::format("Shard {} cannot read a message: {}", session_.shard(), error));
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
