#include "model/channel_set.h"

#include <algorithm>
#include <utility>

namespace sluice {

ChannelSet::ChannelSet(std::vector<Selector> granted, std::vector<Selector> denied) : denied_(std::move(denied)) {
  // In this order, all that a selector encloses comes right after it.
  std::sort(granted.begin(), granted.end(), [](const Selector& left, const Selector& right) {
    return left.text() != right.text() ? left.text() < right.text() : left.kind() > right.kind();
  });
  for (Selector& selector : granted) {
    if (granted_.empty() || !encloses(granted_.back(), selector)) granted_.push_back(std::move(selector));
  }
}

bool ChannelSet::has_any(const Selector& selector) const {
  const auto survives = [&](const Selector& part) {
    return std::ranges::none_of(denied_, [&](const Selector& denial) { return encloses(denial, part); });
  };
  if (grants_all(selector)) return survives(selector);
  return std::ranges::any_of(granted_,
                             [&](const Selector& grant) { return encloses(selector, grant) && survives(grant); });
}

bool ChannelSet::denies_any(const Selector& selector) const {
  return std::ranges::any_of(denied_, [&](const Selector& denial) { return overlap(denial, selector); });
}

// Part of the stored format. No channel's id has a control character, so this is never the scope of one channel's ids.
std::string ChannelSet::id_scope(const Selector& selector) const {
  const Selector* grant = grant_around(selector);
  return grant ? '\n' + to_string(*grant) : std::string();
}

const Selector* ChannelSet::grant_around(const Selector& selector) const {
  const auto found = std::ranges::find_if(granted_, [&](const Selector& grant) { return encloses(grant, selector); });
  return found == granted_.end() ? nullptr : &*found;
}

}  // namespace sluice
