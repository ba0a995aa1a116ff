#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "base/ids.h"
#include "engine/index/traffic.h"
#include "model/selector.h"

namespace sluice {

// When the channels of a shard were last polled for. Request-reply uses a new selector for every request, so only the
// latest selectors are remembered.
class RecentPolls {
 public:
  // It remembers at least this many, and at most twice as many.
  static constexpr std::size_t selectors_kept = 7000;

  void note(PartitionId partition, Traffic& traffic, const Selector& selector, Instant now);

  // No poll that matches the channel came after this. Nothing if there has certainly been none.
  [[nodiscard]] std::optional<Instant> last_for(PartitionId partition, const Traffic& traffic,
                                                std::string_view channel) const;

  [[nodiscard]] std::uint64_t memory_bytes() const;

 private:
  using Generation = absl::flat_hash_map<std::uint64_t, Instant>;  // By a hash of the partition and the selector.

  [[nodiscard]] Instant find(PartitionId partition, Selector::Kind kind, std::string_view text) const;

  Generation newer_;
  Generation older_;
  Instant newer_began_;
  Instant forgotten_until_;
};

}  // namespace sluice
