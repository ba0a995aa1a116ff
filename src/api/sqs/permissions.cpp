// AddPermission and RemovePermission, which edit a queue's Policy.

#include <algorithm>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "api/sqs/actions.h"
#include "api/sqs/definition.h"
#include "model/characters.h"
#include "model/policy.h"
#include "model/queue_attributes.h"

namespace sluice::sqs {
namespace {

constexpr std::size_t principals_max = 50;
constexpr std::size_t granted_actions_max = 7;

json::object policy_or_empty(const Call& call, const pb::QueueDefinition& definition) {
  if (const auto stored = stored_attribute(definition, policy_attribute)) return json::parse(*stored).as_object();
  return {{"Version", "2008-10-17"},
          {"Id", queue_arn(call.options, definition.name()) + "/SQSDefaultPolicy"},
          {"Statement", json::array()}};
}

json::array::iterator find_statement(json::array& statements, std::string_view label) {
  return std::ranges::find_if(statements, [&](const json::value& statement) {
    const json::value* id = statement.as_object().if_contains("Sid");
    return id && id->is_string() && text_of(*id) == label;
  });
}

std::string to_principal(std::string_view account) {
  if (!is_account(account)) throw invalid_parameter("AWSAccountIds", account, "An account has 12 digits.");
  return fmt::format("arn:aws:iam::{}:root", account);
}

std::string to_granted_action(std::string_view name) {
  if (name != "*" && std::ranges::count(all_actions(), name, &Action::name) == 0)
    throw invalid_parameter("ActionName", name, "It is not an action of SQS.");
  return fmt::format("SQS:{}", name);
}

// Maps `spell` over the list. Returns a single result as a string, and several as an array.
json::value spell_each(const json::array& given, std::string (*spell)(std::string_view), std::size_t limit,
                       std::string_view noun) {
  if (given.size() > limit) throw Error(errors::over_limit, "A permission may have at most {} {}.", limit, noun);
  json::array spelled;
  for (const json::value& element : given) spelled.emplace_back(spell(text_of(element)));
  if (spelled.size() == 1) return spelled.front();
  return spelled;
}

json::object make_grant(const Call& call, const Queue& queue, std::string_view label, const json::array& accounts,
                        const json::array& actions) {
  if (!is_identifier(label)) {
    throw invalid_parameter("Label", label, "It must be 1 to 80 letters, digits, hyphens or underscores.");
  }
  json::object grant;
  grant["Sid"] = label;
  grant["Effect"] = "Allow";
  grant["Principal"].emplace_object()["AWS"] = spell_each(accounts, to_principal, principals_max, "accounts");
  grant["Action"] = spell_each(actions, to_granted_action, granted_actions_max, "actions");
  grant["Resource"] = queue_arn(call.options, queue.name());
  return grant;
}

}  // namespace

Task<json::object> add_permission(const Call& call, const json::object& input) {
  const std::string_view label = required_text(input, "Label");
  const json::array& accounts = required_list(input, "AWSAccountIds");
  const json::array& actions = required_list(input, "Actions");
  const Address address = resolve_queue_url(call, input);
  const json::object grant = make_grant(call, *address.queue, label, accounts, actions);
  DefinitionChange add = [&](pb::QueueDefinition& definition) {
    json::object policy = policy_or_empty(call, definition);
    json::array& statements = statements_of(policy);
    if (find_statement(statements, label) != statements.end()) {
      throw invalid_parameter("Label", label, "Already exists.");
    }
    statements.emplace_back(grant);
    store_attribute(definition, policy_attribute, normalize_policy(json::serialize(policy), InvalidInput::over_limit));
  };
  co_await change_definition(call, address, std::move(add));
  call.gate.log_policy_warnings(address.queue->name());
  co_return call.new_object();
}

Task<json::object> remove_permission(const Call& call, const json::object& input) {
  const std::string_view label = required_text(input, "Label");
  const Address address = resolve_queue_url(call, input);
  DefinitionChange remove = [&](pb::QueueDefinition& definition) {
    json::object policy = policy_or_empty(call, definition);
    json::array& statements = statements_of(policy);
    const json::array::iterator found = find_statement(statements, label);
    if (found == statements.end()) throw invalid_parameter("Label", label, "The queue's Policy has no such statement.");
    statements.erase(found);
    store_attribute(definition, policy_attribute, statements.empty() ? "" : json::serialize(policy));
  };
  co_await change_definition(call, address, std::move(remove));
  co_return call.new_object();
}

}  // namespace sluice::sqs
