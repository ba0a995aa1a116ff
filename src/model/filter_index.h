#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/filter_policy.h"

namespace sluice {

// Finds which of many filter policies match a message, without trying each whole. A policy is listed under a key that
// it needs, by the values that the key may equal and the tests that it may pass. It is tried only if one of those
// holds.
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
  // The entries that are listed under one key, and under the keys nested in it.
  struct Key {
    absl::flat_hash_map<std::string, std::vector<std::uint32_t>> by_value;
    std::vector<std::pair<const FilterPolicy::Test*, std::uint32_t>> by_test;
    std::map<std::string, Key, std::less<>> nested;
  };

  // Leaves of a policy, of which one must have a value that passes for the policy to match.
  using Anchor = std::vector<std::pair<Key*, const FilterPolicy::Leaf*>>;

  class Search;

  static std::vector<Anchor> anchors_of(const FilterPolicy::Node& node, Key& key);

  std::vector<Entry> entries_;
  Key top_;
  std::vector<std::uint32_t> unlisted_;
};

}  // namespace sluice
