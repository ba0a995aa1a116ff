#include "sqs/actions.h"

#include <algorithm>
#include <array>

#include "sqs/characters.h"
#include "sqs/errors.h"

namespace sluice::sqs {
namespace {

using auth::Permission;

// The busiest come first.
constexpr auto actions = std::to_array<Action>({
    {"SendMessage", send_message, Output::some, auth::sending},
    {"ReceiveMessage", receive_message, Output::some, auth::receiving},
    {"DeleteMessage", delete_message, Output::none, auth::deleting},
    {"SendMessageBatch", send_message_batch, Output::some, auth::sending},
    {"DeleteMessageBatch", delete_message_batch, Output::some, auth::deleting},
    {"ChangeMessageVisibility", change_message_visibility, Output::none, auth::changing_visibility},
    {"ChangeMessageVisibilityBatch", change_message_visibility_batch, Output::some, auth::changing_visibility},
    {"AddPermission", add_permission, Output::none, {Permission::manage, "AddPermission"}},
    {"CancelMessageMoveTask", cancel_message_move_task, Output::some, {Permission::manage, "CancelMessageMoveTask"}},
    {"CreateQueue", create_queue, Output::some, auth::creating},
    {"DeleteQueue", delete_queue, Output::none, auth::destroying},
    {"GetQueueAttributes", get_queue_attributes, Output::some, auth::inspecting},
    {"GetQueueUrl", get_queue_url, Output::some, {Permission::inspect, "GetQueueUrl"}},
    {"ListDeadLetterSourceQueues",
     list_dead_letter_source_queues,
     Output::some,
     {Permission::inspect, "ListDeadLetterSourceQueues"}},
    {"ListMessageMoveTasks", list_message_move_tasks, Output::some, {Permission::inspect, "ListMessageMoveTasks"}},
    {"ListQueues", list_queues, Output::some, auth::listing},
    {"ListQueueTags", list_queue_tags, Output::some, {Permission::inspect, "ListQueueTags"}},
    {"PurgeQueue", purge_queue, Output::none, auth::purging},
    {"RemovePermission", remove_permission, Output::none, {Permission::manage, "RemovePermission"}},
    {"SetQueueAttributes", set_queue_attributes, Output::none, auth::configuring},
    {"StartMessageMoveTask", start_message_move_task, Output::some, {Permission::manage, "StartMessageMoveTask"}},
    {"TagQueue", tag_queue, Output::none, {Permission::manage, "TagQueue"}},
    {"UntagQueue", untag_queue, Output::none, {Permission::manage, "UntagQueue"}},
});

Task<json::object> get_caller_identity(const Call& call, const json::object& /*input*/) {
  call.caller.require_signature();
  const auth::Key* key = call.caller.key();
  const std::string& account = key && !key->account.empty() ? key->account : call.options.account;
  json::object output = call.new_object();
  output.emplace("Arn", key ? auth::key_arn(*key, account) : fmt::format("arn:aws:iam::{}:root", account));
  output.emplace("UserId", key ? key->id : account);
  output.emplace("Account", account);
  co_return output;
}

}  // namespace

const Action caller_identity_action{
    "GetCallerIdentity", get_caller_identity, Output::some, {Permission::inspect, "GetCallerIdentity"}};

bool is_action(std::string_view name) { return std::ranges::count(actions, name, &Action::name) != 0; }

const Action& find_action(std::string_view name) {
  for (const Action& action : actions) {
    if (action.name == name) return action;
  }
  throw Error(errors::invalid_action, "The action {} is not valid for this endpoint.", excerpt(name));
}

}  // namespace sluice::sqs
