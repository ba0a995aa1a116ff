#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/json/object.hpp>

#include "model/invalid_input.h"
#include "model/policy_condition.h"

namespace sluice {

// A queue's access policy, in AWS's IAM policy language.
class Policy {
 public:
  // Throws std::invalid_argument, saying why, if any of it is malformed or cannot be evaluated.
  explicit Policy(std::string_view document);

  enum class Verdict { silent, allow, deny };

  // `action` is a name such as SendMessage, and `account` is the server's account.
  [[nodiscard]] Verdict judge(std::string_view action, std::string_view queue_arn, std::string_view account,
                              const RequestContext& request) const;

 private:
  // A policy element that has a negated form, such as Action and NotAction.
  struct Clause {
    std::vector<std::string> values;
    bool negated = false;
  };

  struct Statement {
    bool denies = false;
    Clause principals;
    Clause actions;
    Clause resources;
    std::vector<Condition> conditions;
  };

  static Statement read_statement(const boost::json::value& given);

  std::vector<Statement> statements_;
};

constexpr std::string_view policy_attribute = "Policy";

// Returns the stored form of a policy: no white space, members in the order given. Throws InvalidInput if it is
// malformed, using the kind `too_many_statements` if it has too many statements.
std::string normalize_policy(std::string_view text, InvalidInput::Kind too_many_statements);

// Whether two stored policies differ in more than the ids of their statements.
bool policies_differ(std::string_view left, std::string_view right);

// Returns the Statement array, first wrapping a single statement in an array if necessary.
boost::json::array& statements_of(boost::json::object& policy);

}  // namespace sluice
