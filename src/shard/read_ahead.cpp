#include "shard/read_ahead.h"

#include <algorithm>
#include <set>

#include "shard/upcoming.h"

namespace sluice {
namespace {

// A plan for this many bodies takes under a millisecond, and half of them cover a hundred receives.
constexpr std::size_t horizon_max = 2048;

// For each byte that a stream takes, it may have this many read ahead.
constexpr std::size_t credit_per_byte = 2;

// A body that no plan foresaw brings the next plan this much closer than one that was foreseen.
constexpr std::size_t progress_per_miss = 4;

constexpr std::size_t read_bytes_full = 4 << 20;
constexpr std::size_t streams_max = 256;
constexpr Millis idle_time_max{15'000};

// With its entries in the list, the map and the queue.
std::size_t memory_of(BodyPlace place) { return place.bytes + std::size_t{176}; }

bool is_pass(const pb::Command& asked) {
  const pb::Peek& peek = asked.peek();
  // A reader asks for many bodies at once, and nothing follows it that needs them.
  return peek.state() == pb::Peek::READY && peek.channel().empty() && !peek.has_prefix() && peek.bytes_max() == 0;
}

}  // namespace

// The rest of the cache is left to the queues that keep up.
std::size_t ReadAhead::bytes_max() const { return commit_.cache_bytes_max() / 4 * 3; }

std::optional<std::string_view> ReadAhead::find(BodyPlace place) const {
  const auto found = by_position_.find(place.position());
  if (found == by_position_.end()) return std::nullopt;
  return found->second->stored;
}

void ReadAhead::follow(const pb::Command& asked, const Answer& answer, std::span<const BodyPlace> old) {
  std::size_t bytes = 0;
  std::size_t progress = 0;
  for (const BodyPlace& place : old) {
    bytes += place.bytes;
    progress += by_position_.contains(place.position()) ? 1 : progress_per_miss;
  }
  release(asked, old);
  if (Stream* stream = continue_stream(asked)) {
    stream->taken += old.size();
    stream->progress += progress;
    stream->credit = std::min(stream->credit + credit_per_byte * bytes, bytes_max());
    if (2 * stream->progress >= stream->horizon) plan(*stream, asked, answer, bytes / old.size());
  }
  read_next();
  commit_.lend_cache(bytes_);
}

// A peek releases nothing, since the move that follows it in a redrive needs the same body.
void ReadAhead::release(const pb::Command& asked, std::span<const BodyPlace> taken) {
  if (asked.has_peek()) return;
  for (const BodyPlace& place : taken) {
    const auto found = by_position_.find(place.position());
    if (found == by_position_.end()) continue;
    auto& wanted_by = found->second->wanted_by;
    wanted_by.erase(std::ranges::remove(wanted_by, asked.partition()).begin(), wanted_by.end());
    if (wanted_by.empty() || !asked.has_receive()) forget(found->second);
  }
}

// A stream's first answer only opens it, so a call that is not repeated reads nothing ahead.
ReadAhead::Stream* ReadAhead::continue_stream(const pb::Command& asked) {
  if (bytes_max() == 0 || session_.ended() || (!asked.has_receive() && !is_pass(asked))) return nullptr;
  const StreamKey key{asked.partition(), asked.has_peek(), to_string(asked.receive().selector())};
  const Instant now = session_.loop().now();
  if (const auto found = streams_.find(key); found != streams_.end()) {
    found->second.used_at = now;
    return &found->second;
  }
  if (streams_.size() == streams_max)
    streams_.erase(std::ranges::min_element(streams_, {}, [](const auto& entry) { return entry.second.used_at; }));
  streams_[key].used_at = now;
  if (!watching_idleness_) spawn(forget_idle_streams(session_.shared_from_this()));
  return nullptr;
}

// A stream looks as far ahead as it has come, up to an equal share of the memory.
void ReadAhead::plan(Stream& stream, const pb::Command& asked, const Answer& answer, std::size_t typical_bytes) {
  const Partition* partition = engine_.state().find(asked.partition());
  if (!partition) return;
  const auto planning = [&](const auto& entry) { return entry.second.horizon > 0 || &entry.second == &stream; };
  std::size_t room = bytes_max() / static_cast<std::size_t>(std::ranges::count_if(streams_, planning));
  const std::size_t fitting = room / memory_of({.bytes = static_cast<std::uint32_t>(typical_bytes)});
  stream.horizon = std::min({stream.taken, horizon_max, fitting + 1});
  stream.progress = 0;

  const std::vector<BodyPlace> upcoming =
      asked.has_receive() ? upcoming_for_receives(*partition, asked.receive(), stream.horizon)
                          : upcoming_after(*partition, answer.reply.messages().rbegin()->sequence(), stream.horizon);
  for (const BodyPlace& place : upcoming) {
    if (memory_of(place) > room || !want(place, asked.partition(), stream)) break;
    room -= memory_of(place);
  }
}

// Returns false if the stream has no credit for it, or no room can be made.
bool ReadAhead::want(BodyPlace place, PartitionId partition, Stream& stream) {
  if (const auto found = by_position_.find(place.position()); found != by_position_.end()) {
    auto& wanted_by = found->second->wanted_by;
    if (std::ranges::count(wanted_by, partition) == 0) wanted_by.push_back(partition);
    bodies_.splice(bodies_.end(), bodies_, found->second);
    return true;
  }
  if (commit_.cached(place)) return true;
  if (place.bytes > stream.credit) return false;
  while (bytes_ + memory_of(place) > bytes_max()) {
    if (bodies_.front().being_read) return false;
    forget(bodies_.begin());
  }
  stream.credit -= place.bytes;
  bytes_ += memory_of(place);
  by_position_[place.position()] = bodies_.insert(bodies_.end(), Body{place, {partition}});
  unread_.push_back(place);
  return true;
}

void ReadAhead::read_next() {
  const auto unwanted = [&](BodyPlace place) { return !by_position_.contains(place.position()); };
  if (unread_.size() > 2 * bodies_.size()) std::erase_if(unread_, unwanted);  // They pile up behind a slow read.
  if (reading_ || session_.ended()) return;

  std::vector<BodyPlace> places;
  std::set<SegmentId> segments;
  for (std::size_t bytes = 0; !unread_.empty() && bytes < read_bytes_full; unread_.pop_front()) {
    const auto found = by_position_.find(unread_.front().position());
    if (found == by_position_.end() || found->second->being_read || found->second->stored) continue;
    Body& body = *found->second;
    // A body pins nothing while it waits here, so its segment may have been dropped.
    if (body.place.segment < commit_.segments().front().id) {
      forget(found->second);
      continue;
    }
    body.being_read = true;
    bytes += body.place.bytes;
    places.push_back(body.place);
    segments.insert(body.place.segment);
  }
  if (places.empty()) return;

  reading_ = true;
  for (const SegmentId segment : segments) commit_.pin(segment);
  reads_.read_ahead(places, [this, places, segments = std::move(segments)](BodiesRead read) {
    for (const SegmentId segment : segments) commit_.unpin(segment);
    reading_ = false;
    session_.run([&] {
      keep(places, std::move(read));
      read_next();
      commit_.lend_cache(bytes_);
    });
  });
}

// A failure is not reported: the answer that needs the body will read it again.
void ReadAhead::keep(const std::vector<BodyPlace>& places, BodiesRead read) {
  for (std::size_t at = 0; at < places.size(); ++at) {
    const auto found = by_position_.find(places[at].position());
    if (found == by_position_.end()) continue;
    found->second->being_read = false;
    found->second->stored = std::move(read.bodies[at]);
    if (!found->second->stored) forget(found->second);
  }
}

Task<> ReadAhead::forget_idle_streams(std::shared_ptr<SessionScope> alive) {
  watching_idleness_ = true;
  while (!alive->ended() && (!streams_.empty() || !bodies_.empty())) {
    const Instant began = alive->loop().now();
    co_await alive->pause(idle_time_max);
    alive->run([&] {
      std::erase_if(streams_, [&](const auto& entry) { return entry.second.used_at < began; });
      const auto in_use = [&](PartitionId partition) {
        const auto stream = streams_.lower_bound({partition, false, ""});
        return stream != streams_.end() && std::get<0>(stream->first) == partition;
      };
      for (auto body = bodies_.begin(); body != bodies_.end();)
        body = body->being_read || std::ranges::any_of(body->wanted_by, in_use) ? std::next(body) : forget(body);
      commit_.lend_cache(bytes_);
    });
  }
  by_position_.rehash(0);  // Frees the table.
  watching_idleness_ = false;
}

ReadAhead::Bodies::iterator ReadAhead::forget(Bodies::iterator body) {
  bytes_ -= memory_of(body->place);
  by_position_.erase(body->place.position());
  return bodies_.erase(body);
}

}  // namespace sluice
