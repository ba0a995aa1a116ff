#include "model/filter_index.h"

#include <algorithm>
#include <bit>

#include <boost/json/value.hpp>

namespace sluice {
namespace {

// Equal scalars have the same. So may unequal ones, since each candidate is then tried.
std::string index_value(const boost::json::value& scalar) {
  if (scalar.is_string()) return std::string(scalar.get_string());
  if (!scalar.is_number()) return {};
  const auto number = static_cast<double>(number_in(scalar));
  return std::to_string(number == 0 ? 0 : std::bit_cast<std::uint64_t>(number));
}

template <class Item>
void sort_and_drop_repeats(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

// A key that must have one of these values for the policy to match.
struct FilterIndex::Anchor {
  Key* key;
  std::vector<std::string> values;
};

// Each policy is listed under the anchor that it shares with the fewest others.
FilterIndex::FilterIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::vector<std::vector<Anchor>> anchors(entries_.size());
  absl::flat_hash_map<std::pair<const Key*, std::string>, std::size_t> sharers;
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    find_anchors(entries_[at].policy->root(), top_, anchors[at]);
    for (const Anchor& anchor : anchors[at]) {
      for (const std::string& value : anchor.values) ++sharers[{anchor.key, value}];
    }
  }
  const auto crowd_of = [&](const Anchor& anchor) {
    std::size_t most = 0;
    for (const std::string& value : anchor.values) most = std::max(most, sharers[{anchor.key, value}]);
    return most;
  };
  for (std::uint32_t at = 0; at < entries_.size(); ++at) {
    if (anchors[at].empty()) {
      unlisted_.push_back(at);
      continue;
    }
    const Anchor& best = *std::ranges::min_element(anchors[at], {}, crowd_of);
    for (const std::string& value : best.values) best.key->by_value[value].push_back(at);
  }
}

void FilterIndex::find_anchors(const FilterPolicy::Node& node, Key& key, std::vector<Anchor>& anchors) {
  for (const FilterPolicy::Leaf& leaf : node.leaves) {
    if (!leaf.tests.empty() || leaf.matches_absence) continue;
    Anchor& anchor = anchors.emplace_back(Anchor{&key.nested[leaf.key]});
    for (const boost::json::value& value : leaf.equals) anchor.values.push_back(index_value(value));
  }
  for (const FilterPolicy::Node& nested : node.nested) find_anchors(nested, key.nested[nested.key], anchors);
}

void FilterIndex::find_candidates(const Key& key, const boost::json::value& value,
                                  std::vector<const std::vector<std::uint32_t>*>& lists) {
  if (const boost::json::array* array = value.if_array()) {
    for (const boost::json::value& element : *array) find_candidates(key, element, lists);
  } else if (const boost::json::object* object = value.if_object()) {
    find_candidates_in(key, *object, lists);
  } else if (const auto listed = key.by_value.find(index_value(value)); listed != key.by_value.end()) {
    lists.push_back(&listed->second);
  }
}

void FilterIndex::find_candidates_in(const Key& key, const boost::json::object& object,
                                     std::vector<const std::vector<std::uint32_t>*>& lists) {
  for (const auto& member : object) {
    const auto nested = key.nested.find(std::string_view(member.key()));
    if (nested != key.nested.end()) find_candidates(nested->second, member.value(), lists);
  }
}

void FilterIndex::find_matches(const boost::json::object& document, std::vector<std::uint32_t>& ids) const {
  std::vector<const std::vector<std::uint32_t>*> lists;
  find_candidates_in(top_, document, lists);
  sort_and_drop_repeats(lists);
  std::vector<std::uint32_t> candidates;
  for (const auto* list : lists) candidates.insert(candidates.end(), list->begin(), list->end());
  sort_and_drop_repeats(candidates);
  for (const auto* tried : {&std::as_const(candidates), &unlisted_}) {
    for (const std::uint32_t at : *tried) {
      if (entries_[at].policy->matches(document)) ids.push_back(entries_[at].id);
    }
  }
}

}  // namespace sluice
