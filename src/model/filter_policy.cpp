// Matches messages against filter policies.

#include "model/filter_policy.h"

#include <algorithm>

#include <boost/json/parse.hpp>

#include "model/number.h"

namespace sluice {
namespace {

namespace json = boost::json;

constexpr std::size_t filtered_depth_max = 100;

// Whether the value passes or, if it is an array, an element at any depth does.
template <class Test>
bool any_element(const json::value& value, const Test& test) {
  if (!value.is_array()) return test(value);
  return std::ranges::any_of(value.get_array(), [&](const json::value& element) { return any_element(element, test); });
}

bool leaf_matches(const FilterPolicy::Leaf& leaf, const json::object& object) {
  bool present = false;
  const auto passes = [&](const json::value& found) {
    if (found.is_object()) return false;
    present = true;
    return std::ranges::any_of(leaf.equals, [&](const json::value& wanted) { return equal_scalars(wanted, found); }) ||
           std::ranges::any_of(leaf.tests, [&](const FilterPolicy::Test& test) { return test(found); });
  };
  const json::value* value = object.if_contains(leaf.key);
  return (value && any_element(*value, passes)) || (!present && leaf.matches_absence);
}

bool node_matches(const FilterPolicy::Node& node, const json::object& object);

bool nested_matches(const FilterPolicy::Node& nested, const json::object& object) {
  bool present = false;
  const auto passes = [&](const json::value& found) {
    present |= found.is_object();
    return found.is_object() && node_matches(nested, found.get_object());
  };
  const json::value* value = object.if_contains(nested.key);
  return (value && any_element(*value, passes)) || (!present && node_matches(nested, {}));
}

bool node_matches(const FilterPolicy::Node& node, const json::object& object) {
  const auto has_match = [&](const std::vector<FilterPolicy::Node>& branches) {
    return std::ranges::any_of(branches, [&](const auto& branch) { return node_matches(branch, object); });
  };
  return std::ranges::all_of(node.leaves, [&](const auto& leaf) { return leaf_matches(leaf, object); }) &&
         std::ranges::all_of(node.nested, [&](const auto& nested) { return nested_matches(nested, object); }) &&
         std::ranges::all_of(node.choices, has_match);
}

// Gives the member another value, beside what it has.
json::value& add_beside(json::object& object, std::string_view key, json::value value) {
  const auto [member, is_new] = object.emplace(key, nullptr);
  json::value& held = member->value();
  if (is_new) return held = std::move(value);
  if (!held.is_array()) {
    json::value only = std::exchange(held, nullptr);
    held.emplace_array().push_back(std::move(only));
  }
  return held.get_array().emplace_back(std::move(value));
}

// Makes {"a.b": 1} into {"a": {"b": 1}}, throughout.
void nest_dotted_keys(json::value& value, std::size_t depth) {
  if (depth >= filtered_depth_max) return;
  if (json::array* array = value.if_array()) {
    for (json::value& element : *array) nest_dotted_keys(element, depth + 1);
  }
  json::object* object = value.if_object();
  if (!object) return;
  const auto is_dotted = [](const auto& member) { return member.key().find('.') != std::string_view::npos; };
  if (std::ranges::any_of(*object, is_dotted)) {
    json::object given = std::exchange(*object, {});
    for (auto& member : given) {
      if (!is_dotted(member)) object->emplace(member.key(), std::move(member.value()));
    }
    for (auto& member : given) {
      if (!is_dotted(member)) continue;
      const std::string_view key = member.key();
      const std::string_view outer = key.substr(0, key.find('.'));
      json::value* inner = object->if_contains(outer);
      if (!inner || !inner->is_object()) inner = &add_beside(*object, outer, json::object());
      add_beside(inner->get_object(), key.substr(outer.size() + 1), std::move(member.value()));
    }
  }
  for (auto& member : *object) nest_dotted_keys(member.value(), depth + 1);
}

}  // namespace

bool FilterPolicy::matches(const json::object& document) const { return node_matches(root_, document); }

std::optional<json::object> filtered_attributes(const pb::Body& body) {
  json::object document;
  for (const pb::Attribute& attribute : body.attributes()) {
    boost::system::error_code error;
    if (attribute.type() == "String.Array") {
      const json::value& elements = document[attribute.name()] = json::parse(attribute.value(), error);
      if (!elements.is_array()) return std::nullopt;
    } else if (attribute.type().starts_with("Number")) {
      document[attribute.name()] = json::parse(normalize_number(attribute.value()).value_or(""), error);
    } else if (attribute.type().starts_with("String")) {
      document[attribute.name()] = attribute.value();
    }
  }
  if (document.empty()) return std::nullopt;
  return document;
}

std::optional<json::object> filtered_body(std::string_view text) {
  boost::system::error_code error;
  json::parse_options options;
  options.max_depth = filtered_depth_max;
  json::value document = json::parse(text, error, {}, options);
  if (!document.is_object()) return std::nullopt;
  nest_dotted_keys(document, 0);
  return std::move(document.get_object());
}

long double number_in(const json::value& number) {
  if (number.is_int64()) return static_cast<long double>(number.get_int64());
  return number.is_uint64() ? static_cast<long double>(number.get_uint64()) : number.get_double();
}

bool equal_scalars(const json::value& left, const json::value& right) {
  return left.is_number() && right.is_number() ? number_in(left) == number_in(right) : left == right;
}

}  // namespace sluice
