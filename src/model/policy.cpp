#include "model/policy.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "model/queue_attributes.h"

namespace sluice {
namespace {

namespace json = boost::json;

constexpr std::size_t conditions_max = 10;
constexpr auto statement_members = std::to_array<std::string_view>(
    {"Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction", "Resource", "NotResource", "Condition"});

// Returns only the "AWS" principals. The other kinds, such as services and federated users, never match a key.
std::vector<std::string> read_principals(const json::value& given, std::string_view name) {
  if (given == "*") return {"*"};
  if (!given.is_object()) throw std::invalid_argument(fmt::format("{} must be \"*\" or an object", name));
  for (const auto& kind : given.get_object()) {
    if (kind.key() != "AWS" && kind.key() != "Service" && kind.key() != "Federated" && kind.key() != "CanonicalUser") {
      throw std::invalid_argument(fmt::format("{} is no kind of principal", std::string_view(kind.key())));
    }
  }
  const json::value* principals = given.get_object().if_contains("AWS");
  return principals ? read_values(*principals, name) : std::vector<std::string>();
}

constexpr std::size_t policy_bytes_max = 8192;
constexpr std::size_t statements_max = 20;

InvalidInput malformed_policy(std::string_view reason) {
  return {InvalidInput::attribute_value, "Invalid value for the parameter Policy: {}.", reason};
}

json::object without_statement_ids(std::string_view stored) {
  json::object policy = json::parse(stored).as_object();
  for (json::value& statement : statements_of(policy)) statement.as_object().erase("Sid");
  return policy;
}

}  // namespace

Policy::Policy(std::string_view document) {
  boost::system::error_code error;
  const json::value policy = json::parse(document, error);
  const json::value* given = policy.is_object() ? policy.get_object().if_contains("Statement") : nullptr;
  if (!given) throw std::invalid_argument("it must be a JSON object with a Statement, or a list of them");
  for (const json::value& statement : given->is_array() ? given->get_array() : json::array(1, *given)) {
    statements_.push_back(read_statement(statement));
  }
}

Policy::Statement Policy::read_statement(const json::value& given) {
  const json::object* members = given.if_object();
  const json::value* effect = members ? members->if_contains("Effect") : nullptr;
  if (!effect || (*effect != "Allow" && *effect != "Deny")) {
    throw std::invalid_argument("each statement must be an object with an Effect of Allow or Deny");
  }
  for (const auto& member : *members) {
    const std::string_view name = member.key();
    if (std::ranges::count(statement_members, name) == 0) {
      throw std::invalid_argument(fmt::format("a statement cannot have a member {}", name));
    }
  }
  if (!members->contains("Action") && !members->contains("NotAction")) {
    throw std::invalid_argument("each statement must have either Action or NotAction");
  }

  const auto read_clause = [&](const std::string& name, auto read, Clause if_absent) {
    const json::value* plain = members->if_contains(name);
    const json::value* negated = members->if_contains("Not" + name);
    if (plain && negated) throw std::invalid_argument(fmt::format("a statement must have either {0} or Not{0}", name));
    return plain || negated ? Clause{read(plain ? *plain : *negated, name), negated != nullptr} : if_absent;
  };
  Statement statement{.denies = *effect == "Deny",
                      .principals = read_clause("Principal", read_principals, {}),
                      .actions = read_clause("Action", read_values, {}),
                      .resources = read_clause("Resource", read_values, {{"*"}})};
  for (std::string& action : statement.actions.values) absl::AsciiStrToLower(&action);
  if (const json::value* block = members->if_contains("Condition")) statement.conditions = read_conditions(*block);
  if (statement.conditions.size() > conditions_max) {
    throw std::invalid_argument("a statement may have at most 10 conditions");
  }
  return statement;
}

Policy::Verdict Policy::judge(std::string_view action, std::string_view queue_arn, std::string_view account,
                              const RequestContext& request) const {
  const std::string qualified_action = absl::AsciiStrToLower(fmt::format("sqs:{}", action));
  const std::string root = fmt::format("arn:aws:iam::{}:root", request.account);
  const auto applies = [](const Clause& clause, auto fits) {
    return std::ranges::any_of(clause.values, fits) != clause.negated;
  };

  Verdict verdict = Verdict::silent;
  for (const Statement& statement : statements_) {
    // As in AWS, an Allow that names the queue's own account allows nothing by itself: each key's grants decide.
    const bool by_account = statement.denies || statement.principals.negated || request.account != account;
    const auto is_caller = [&](const std::string& principal) {
      if (principal == "*" || request.arn.empty()) return principal == "*";
      return principal == request.arn || (by_account && (principal == request.account || principal == root));
    };
    if (!applies(statement.principals, is_caller) ||
        !applies(statement.actions, [&](const std::string& one) { return fits_pattern(one, qualified_action); }) ||
        !applies(statement.resources, [&](const std::string& one) { return fits_pattern(one, queue_arn); }) ||
        !std::ranges::all_of(statement.conditions, [&](const Condition& holds) { return holds(request); })) {
      continue;
    }
    if (statement.denies) return Verdict::deny;
    verdict = Verdict::allow;
  }
  return verdict;
}

json::array& statements_of(json::object& policy) {
  json::value& statements = policy["Statement"];
  if (statements.is_object()) statements = json::array(1, statements);
  if (!statements.is_array()) throw malformed_policy("it must have a Statement, or a list of them");
  return statements.get_array();
}

std::string normalize_policy(std::string_view text, InvalidInput::Kind too_many_statements) {
  auto policy = parse_document(text);
  if (!policy) throw malformed_policy("it must be a JSON object");
  std::string compact = json::serialize(*policy);
  const json::array& statements = statements_of(*policy);
  if (statements.size() > statements_max) {
    throw InvalidInput(too_many_statements, "A Policy may have at most {} statements.", statements_max);
  }
  if (compact.size() > policy_bytes_max) throw malformed_policy("it may have at most 8192 bytes, white space aside");
  try {
    const Policy enforceable(compact);
  } catch (const std::invalid_argument& mistake) {
    throw malformed_policy(mistake.what());
  }
  return compact;
}

bool policies_differ(std::string_view left, std::string_view right) {
  return without_statement_ids(left) != without_statement_ids(right);
}

}  // namespace sluice
