#include "engine/index/recent_polls.h"

#include <algorithm>
#include <utility>

namespace sluice {
namespace {

std::uint64_t poll_key(PartitionId partition, Selector::Kind kind, std::string_view text) {
  return absl::HashOf(partition, kind, text);
}

}  // namespace

void RecentPolls::note(PartitionId partition, Traffic& traffic, const Selector& selector, Instant now) {
  if (selector.kind() == Selector::ANY) return traffic.counts.set_polled_at(to_millis(now));
  traffic.selectively_polled_at = now;
  newer_[poll_key(partition, selector.kind(), selector.text())] = now;
  if (newer_.size() < selectors_kept) return;
  forgotten_until_ = std::exchange(newer_began_, now);
  older_ = std::exchange(newer_, {});
}

std::optional<Instant> RecentPolls::last_for(PartitionId partition, const Traffic& traffic,
                                             std::string_view channel) const {
  Instant last = from_millis(traffic.counts.polled_at());
  if (!channel.empty() && traffic.selectively_polled_at > last) {
    last = std::max(
        {last, std::min(traffic.selectively_polled_at, forgotten_until_), find(partition, Selector::EXACT, channel)});
    for (std::size_t bytes = 0; bytes <= channel.size(); ++bytes)
      last = std::max(last, find(partition, Selector::PREFIX, channel.substr(0, bytes)));
  }
  return last == Instant{} ? std::nullopt : std::optional(last);
}

Instant RecentPolls::find(PartitionId partition, Selector::Kind kind, std::string_view text) const {
  const std::uint64_t key = poll_key(partition, kind, text);
  for (const Generation* generation : {&newer_, &older_}) {
    if (const auto entry = generation->find(key); entry != generation->end()) return entry->second;
  }
  return {};
}

std::uint64_t RecentPolls::memory_bytes() const {
  return (newer_.capacity() + older_.capacity()) * (sizeof(Generation::value_type) + 1);
}

}  // namespace sluice
