#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/filter_policy.h"

namespace sluice {

// Finds which of many filter policies match a message, without trying each. A policy that needs some key to equal one
// of a few values is listed under those values, and is tried only on a message that has one of them.
class FilterIndex {
 public:
  struct Entry {
    const FilterPolicy* policy;  // It must outlive the index.
    std::uint32_t id;
  };

  FilterIndex() = default;
  explicit FilterIndex(std::vector<Entry> entries);

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  // Appends the id of each policy that matches, once.
  void find_matches(const boost::json::object& document, std::vector<std::uint32_t>& ids) const;

 private:
  // The policies that are listed under one key, and under the keys nested in it.
  struct Key {
    absl::flat_hash_map<std::string, std::vector<std::uint32_t>> by_value;
    std::map<std::string, Key, std::less<>> nested;
  };
  struct Anchor;

  static void find_anchors(const FilterPolicy::Node& node, Key& key, std::vector<Anchor>& anchors);
  static void find_candidates(const Key& key, const boost::json::value& value,
                              std::vector<const std::vector<std::uint32_t>*>& lists);
  static void find_candidates_in(const Key& key, const boost::json::object& object,
                                 std::vector<const std::vector<std::uint32_t>*>& lists);

  std::vector<Entry> entries_;
  Key top_;
  std::vector<std::uint32_t> unlisted_;
};

}  // namespace sluice
