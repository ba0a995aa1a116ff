#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "schema/stored/body.pb.h"

namespace sluice {

// Which messages a subscription takes, in SNS's language. docs/sns.md describes it.
class FilterPolicy {
 public:
  enum class Scope { attributes, body };

  using Test = std::function<bool(const boost::json::value& scalar)>;

  // What one key must hold: any of its alternatives.
  struct Leaf {
    std::string key;
    std::vector<boost::json::value> equals;
    std::vector<Test> tests;
    bool matches_absence = false;
  };

  // What one object must hold: all of these.
  struct Node {
    std::string key;  // In the object above.
    std::vector<Leaf> leaves;
    std::vector<Node> nested;
    std::vector<std::vector<Node>> choices;  // One of each list must match the same object.
  };

  // Throws InvalidInput, saying why, if it is malformed or past a limit.
  FilterPolicy(std::string_view text, Scope scope);

  [[nodiscard]] Scope scope() const { return scope_; }
  [[nodiscard]] const Node& root() const { return root_; }

  // `document` is from one of the functions below.
  [[nodiscard]] bool matches(const boost::json::object& document) const;

 private:
  Scope scope_;
  Node root_;
};

// A message as policies of each scope see it. Nothing if it can match none.
std::optional<boost::json::object> filtered_attributes(const pb::Body& body);
std::optional<boost::json::object> filtered_body(std::string_view text);

// Exact for every 64-bit integer, as a double is not.
long double number_in(const boost::json::value& number);

// Whether they have the same type and value. All numbers are of one type.
bool equal_scalars(const boost::json::value& left, const boost::json::value& right);

}  // namespace sluice
