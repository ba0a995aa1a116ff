// Reads a filter policy's structure, and keeps it within SNS's limits.

#include <algorithm>

#include "base/text.h"
#include "model/filter_operators.h"
#include "model/queue_attributes.h"

namespace sluice {
namespace {

constexpr std::size_t filter_policy_bytes_max = 256 << 10;
constexpr std::size_t filter_keys_max = 5;
constexpr std::size_t combinations_max = 150;
constexpr std::size_t wildcard_points_max = 100;
constexpr std::size_t filter_key_levels_max = 32;

// Otherwise $or is a key like any other.
bool is_choice(std::string_view key, const json::value& value) {
  const auto is_policy = [](const json::value& branch) {
    return branch.is_object() && std::ranges::none_of(branch.get_object(), [](const auto& member) {
             return is_filter_operator(member.key());
           });
  };
  return key == "$or" && value.is_array() && value.get_array().size() >= 2 &&
         std::ranges::all_of(value.get_array(), is_policy);
}

class FilterPolicyReader {
 public:
  explicit FilterPolicyReader(FilterPolicy::Scope scope) : nests_(scope == FilterPolicy::Scope::body) {}

  // `depth` is as written, and `levels` counts the parts of dotted keys too. Returns the combinations.
  std::size_t read(const json::object& given, FilterPolicy::Node& node, std::size_t depth, std::size_t levels) {
    if (given.empty()) throw bad_filter_policy("an object in it is empty");
    std::size_t combinations = 1;
    for (const auto& member : given) {
      combinations *= is_choice(member.key(), member.value())
                          ? read_choice(member.value().get_array(), node, depth, levels)
                          : read_member(member.key(), member.value(), &node, depth, levels);
      if (combinations > combinations_max)
        throw bad_filter_policy(fmt::format("it is too complex, with more than {} combinations", combinations_max));
    }
    return combinations;
  }

 private:
  std::size_t read_choice(const json::array& given, FilterPolicy::Node& node, std::size_t depth, std::size_t levels) {
    std::size_t combinations = 0;
    std::vector<FilterPolicy::Node>& branches = node.choices.emplace_back();
    for (const json::value& branch : given)
      combinations += read(branch.get_object(), branches.emplace_back(), depth, levels);
    return combinations;
  }

  std::size_t read_member(std::string_view key, const json::value& value, FilterPolicy::Node* node, std::size_t depth,
                          std::size_t levels) {
    while (nests_ && key.find('.') != std::string_view::npos) node = &descend(*node, take_piece(key, '.'), levels);
    if (value.is_object()) {
      if (!nests_) throw bad_filter_policy("the scope MessageAttributes does not support a nested filter policy");
      FilterPolicy::Node& nested = descend(*node, key, levels);
      return read(value.get_object(), nested, depth + 1, levels);
    }
    if (!value.is_array())
      throw bad_filter_policy(
          fmt::format(R"("{}" must be an object or an array: list its values, as in ["a"])", excerpt(key)));
    const json::array& alternatives = value.get_array();
    if (alternatives.empty()) throw bad_filter_policy(fmt::format("the array of \"{}\" is empty", excerpt(key)));
    if (++keys_ > filter_keys_max) throw bad_filter_policy(fmt::format("it can have at most {} keys", filter_keys_max));

    FilterPolicy::Leaf& leaf = node->leaves.emplace_back();
    leaf.key = key;
    std::size_t points = 0;
    std::size_t patterns = 0;
    for (const json::value& alternative : alternatives) {
      const std::size_t added = add_alternative(leaf, alternative);
      points += added;
      patterns += added != 0;
    }
    points_ += points * patterns;
    if (points_ > wildcard_points_max)
      throw bad_filter_policy(
          fmt::format("its wildcards are too complex, at more than {} points", wildcard_points_max));
    return alternatives.size() * depth;
  }

  // Keys under one name share a node, so that they must match in the same element of an array.
  static FilterPolicy::Node& descend(FilterPolicy::Node& node, std::string_view key, std::size_t& levels) {
    if (++levels > filter_key_levels_max)
      throw bad_filter_policy(fmt::format("it nests more than {} deep", filter_key_levels_max));
    const auto found = std::ranges::find(node.nested, key, &FilterPolicy::Node::key);
    return found != node.nested.end() ? *found : node.nested.emplace_back(FilterPolicy::Node{.key = std::string(key)});
  }

  bool nests_;
  std::size_t keys_ = 0;
  std::size_t points_ = 0;
};

}  // namespace

FilterPolicy::FilterPolicy(std::string_view text, Scope scope) : scope_(scope) {
  if (text.size() > filter_policy_bytes_max) throw bad_filter_policy("it may have at most 256 KiB");
  const std::optional<json::object> document = parse_document(text);
  if (!document) throw bad_filter_policy("it must be a JSON object");
  FilterPolicyReader(scope).read(*document, root_, 1, 1);
}

}  // namespace sluice
