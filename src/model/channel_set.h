#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/selector.h"
#include "schema/format_level.h"

namespace sluice {

// A node of release 1 would let any receipt act on any channel, and ignore a policy's Deny on one.
constexpr FormatLevel channel_access_level = 2;

// The channels of a queue that a caller may use: those granted, less those denied. The whole queue, which is the
// default, takes no allocation.
class ChannelSet {
 public:
  ChannelSet() = default;

  // No `granted` selector means the whole queue.
  ChannelSet(std::vector<Selector> granted, std::vector<Selector> denied);

  [[nodiscard]] bool whole() const { return granted_.empty() && denied_.empty(); }
  [[nodiscard]] bool confined() const { return !granted_.empty(); }

  // In byte order. No two overlap.
  [[nodiscard]] const std::vector<Selector>& granted() const { return granted_; }
  [[nodiscard]] const std::vector<Selector>& denied() const { return denied_; }

  [[nodiscard]] bool has(std::string_view channel) const { return whole() || has_all(exact_selector(channel)); }
  [[nodiscard]] bool has_all(const Selector& selector) const { return grants_all(selector) && !denies_any(selector); }
  [[nodiscard]] bool has_any(const Selector& selector) const;

  [[nodiscard]] bool grants_all(const Selector& selector) const { return !confined() || grant_around(selector); }
  [[nodiscard]] bool denies_any(const Selector& selector) const;

  // The scope of the ids that a FIFO queue remembers for these channels: their grant, or nothing if it is the queue.
  [[nodiscard]] std::string id_scope(const Selector& selector) const;

 private:
  [[nodiscard]] const Selector* grant_around(const Selector& selector) const;

  std::vector<Selector> granted_;
  std::vector<Selector> denied_;
};

}  // namespace sluice
