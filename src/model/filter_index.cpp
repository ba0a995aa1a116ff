#include "model/filter_index.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <set>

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

}  // namespace

// Gathers the entries that are worth trying on one message, each once.
class FilterIndex::Search {
 public:
  explicit Search(std::size_t entries) : is_candidate_(entries) {}

  void visit(const Key& key, const boost::json::object& object) {
    for (const auto& member : object) {
      const auto nested = key.nested.find(std::string_view(member.key()));
      if (nested != key.nested.end()) visit_value(nested->second, member.value());
    }
  }

  [[nodiscard]] const std::vector<std::uint32_t>& candidates() const { return candidates_; }

 private:
  void visit_value(const Key& key, const boost::json::value& value) {
    if (const boost::json::object* object = value.if_object()) return visit(key, *object);
    if (const boost::json::array* array = value.if_array()) {
      for (const boost::json::value& element : *array) visit_value(key, element);
      return;
    }
    const auto listed = key.by_value.find(index_value(value));
    if (listed != key.by_value.end() && lists_taken_.insert(&listed->second).second) {
      for (const std::uint32_t at : listed->second) add(at);
    }
    for (const auto& [test, at] : key.by_test) {
      if (!is_candidate_[at] && (*test)(value)) add(at);
    }
  }

  void add(std::uint32_t at) {
    if (!is_candidate_[at]) candidates_.push_back(at);
    is_candidate_[at] = true;
  }

  std::vector<bool> is_candidate_;
  std::vector<std::uint32_t> candidates_;
  std::set<const std::vector<std::uint32_t>*> lists_taken_;
};

// Each policy is listed under the anchor that it shares with the fewest others. A test counts as shared with half.
FilterIndex::FilterIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
  std::vector<std::vector<Anchor>> anchors;
  anchors.reserve(entries_.size());
  absl::flat_hash_map<std::pair<const Key*, std::string>, std::size_t> sharers;
  for (const Entry& entry : entries_) {
    for (const Anchor& anchor : anchors.emplace_back(anchors_of(entry.policy->root(), top_))) {
      for (const auto& [key, leaf] : anchor) {
        for (const boost::json::value& value : leaf->equals) ++sharers[{key, index_value(value)}];
      }
    }
  }
  const auto crowd_of = [&](const Anchor& anchor) {
    std::size_t most = 0;
    for (const auto& [key, leaf] : anchor) {
      if (!leaf->tests.empty()) most = std::max(most, entries_.size() / 2);
      for (const boost::json::value& value : leaf->equals) most = std::max(most, sharers[{key, index_value(value)}]);
    }
    return most;
  };
  for (std::uint32_t at = 0; at < entries_.size(); ++at) {
    if (anchors[at].empty()) {
      unlisted_.push_back(at);
      continue;
    }
    for (const auto& [key, leaf] : *std::ranges::min_element(anchors[at], {}, crowd_of)) {
      for (const boost::json::value& value : leaf->equals) key->by_value[index_value(value)].push_back(at);
      for (const FilterPolicy::Test& test : leaf->tests) key->by_test.emplace_back(&test, at);
    }
  }
}

std::vector<FilterIndex::Anchor> FilterIndex::anchors_of(const FilterPolicy::Node& node, Key& key) {
  std::vector<Anchor> anchors;
  for (const FilterPolicy::Leaf& leaf : node.leaves) {
    if (!leaf.matches_absence) anchors.push_back({{&key.nested[leaf.key], &leaf}});
  }
  for (const FilterPolicy::Node& nested : node.nested)
    std::ranges::move(anchors_of(nested, key.nested[nested.key]), std::back_inserter(anchors));
  for (const std::vector<FilterPolicy::Node>& branches : node.choices) {
    Anchor of_any_branch;
    const auto add_first_anchor = [&](const FilterPolicy::Node& branch) {
      const std::vector<Anchor> own = anchors_of(branch, key);
      if (!own.empty()) of_any_branch.insert(of_any_branch.end(), own.front().begin(), own.front().end());
      return !own.empty();
    };
    if (std::ranges::all_of(branches, add_first_anchor)) anchors.push_back(std::move(of_any_branch));
  }
  return anchors;
}

void FilterIndex::find_matches(const boost::json::object& document, std::vector<std::uint32_t>& ids) const {
  Search search(entries_.size());
  search.visit(top_, document);
  for (const auto* tried : {&search.candidates(), &unlisted_}) {
    for (const std::uint32_t at : *tried) {
      if (entries_[at].policy->matches(document)) ids.push_back(entries_[at].id);
    }
  }
}

}  // namespace sluice
