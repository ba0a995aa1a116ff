#include "engine/index/branches.h"

#include <utility>

#include "base/check.h"
#include "engine/index/memory_costs.h"

namespace sluice {

Totals totals_of(const Contender& contender) {
  return contender.is_branch ? static_cast<const Branch&>(contender).totals
                             : static_cast<const Channel&>(contender).totals();
}

const Branch* first_closed(const Branch* branch) {
  while (branch && branch->scheduled()) branch = branch->branch;
  return branch;
}

Branch* Branches::find(std::string_view name) const {
  const auto entry = by_name_.find(name);
  return entry == by_name_.end() ? nullptr : entry->second.get();
}

void Branches::join(Channel& channel) {
  if (separator_.empty()) return;
  const Path path = path_of(channel.name, separator_);

  // The innermost branch usually exists, and then it leads to the others.
  Branch** link = &channel.branch;
  for (auto level = std::next(path.rbegin()); level != path.rend(); ++level) {
    *link = find(level->name);
    if (*link) break;
    *link = open(level->name);
    link = &(*link)->branch;
  }
  for (Branch* branch = channel.branch; branch; branch = branch->branch) {
    ++branch->channels;
    branch->totals += channel.totals();
  }
}

Branch* Branches::leave(Channel& channel) {
  Branch* remaining = std::exchange(channel.branch, nullptr);
  for (Branch* branch = remaining; branch; branch = branch->branch) {
    --branch->channels;
    branch->totals -= channel.totals();
  }
  while (remaining && remaining->channels == 0) {
    require(!remaining->scheduled());
    memory_bytes_ -= memory_of_branch(remaining->name);
    const auto entry = by_name_.find(remaining->name);
    remaining = remaining->branch;
    by_name_.erase(entry);
  }
  return remaining;
}

Branch* Branches::open(std::string_view name) {
  memory_bytes_ += memory_of_branch(name);
  auto branch = std::make_unique<Branch>();
  branch->name = name;
  branch->is_branch = true;
  const std::string_view key = branch->name;
  return by_name_.try_emplace(key, std::move(branch)).first->second.get();
}

}  // namespace sluice
