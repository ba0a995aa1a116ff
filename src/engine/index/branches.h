#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <absl/container/btree_map.h>

#include "engine/index/channel.h"
#include "engine/scheduler/siblings.h"
#include "model/channel_tree.h"

namespace sluice {

// It exists while a channel lies under it. model/channel_tree.h says how names form branches.
struct Branch : Contender {
  Totals totals;
  Siblings children;
  std::uint32_t channels = 0;  // At any depth.
  bool held = false;           // A child has a deliverable message, but this branch's own rule holds it back.
};

Totals totals_of(const Contender& contender);

inline Level level_of(const Contender& contender) {
  return {contender.name, contender.branch ? contender.branch->name.size() : 0, contender.is_branch};
}

// The first branch, from this one up, that lets nothing be delivered now. Null if there is none.
const Branch* first_closed(const Branch* branch);

// Whether the branch holds all that the selector matches, so that a pick under the selector begins below it.
inline bool encloses(const Branch& branch, const Selector& selector) {
  return selector.text().starts_with(branch.name);
}

// The branches of one partition.
class Branches {
 public:
  [[nodiscard]] const std::string& separator() const { return separator_; }

  // The channels stay where they are until each leaves and joins again.
  void set_separator(const std::string& separator) { separator_ = separator; }

  [[nodiscard]] Branch* find(std::string_view name) const;

  // Puts the channel under the branches that its name gives, which it makes if need be.
  void join(Channel& channel);

  // Frees the branches that are left without a channel. Like the channel, they must be out of the scheduler by then.
  // Returns the innermost that remains, or null.
  Branch* leave(Channel& channel);

  [[nodiscard]] std::uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  Branch* open(std::string_view name);

  std::string separator_;
  absl::btree_map<std::string_view, std::unique_ptr<Branch>> by_name_;
  std::uint64_t memory_bytes_ = 0;
};

}  // namespace sluice
