#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include "engine/index/partition.h"
#include "schema/wire/calls.pb.h"

namespace sluice {

// Checks the entries of a send against one partition's limits on its channels and branches. For an all-or-nothing send
// it also counts the earlier entries, which are not stored yet.
class Intake {
 public:
  explicit Intake(const Partition& partition) : partition_(partition) {}

  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  [[nodiscard]] bool channel_has_room(const pb::Send::Entry& entry) const;
  [[nodiscard]] bool keeps_pace(const pb::Send::Entry& entry, Instant now) const;

  // The entry must outlive this.
  void add(const pb::Send::Entry& entry);

 private:
  struct Added {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] Added added_at(const Level& level) const;

  const Partition& partition_;
  std::uint64_t bytes_ = 0;
  std::map<std::pair<std::string_view, bool>, Added> by_level_;
};

// Counts an accepted message against the send limits of its channel and branches.
void spend_send_allowance(Partition& partition, std::string_view channel, Instant now);

}  // namespace sluice
