#include "sqs/actions.h"

#include <algorithm>
#include <array>

#include "sqs/characters.h"
#include "sqs/errors.h"

namespace sluice::sqs {
namespace {

// The busiest come first.
constexpr auto actions = std::to_array<Action>({
    {"SendMessage", send_message, Output::some},
    {"ReceiveMessage", receive_message, Output::some},
    {"DeleteMessage", delete_message, Output::none},
    {"SendMessageBatch", send_message_batch, Output::some},
    {"DeleteMessageBatch", delete_message_batch, Output::some},
    {"ChangeMessageVisibility", change_message_visibility, Output::none},
    {"ChangeMessageVisibilityBatch", change_message_visibility_batch, Output::some},
    {"AddPermission", add_permission, Output::none},
    {"CancelMessageMoveTask", cancel_message_move_task, Output::some},
    {"CreateQueue", create_queue, Output::some},
    {"DeleteQueue", delete_queue, Output::none},
    {"GetQueueAttributes", get_queue_attributes, Output::some},
    {"GetQueueUrl", get_queue_url, Output::some},
    {"ListDeadLetterSourceQueues", list_dead_letter_source_queues, Output::some},
    {"ListMessageMoveTasks", list_message_move_tasks, Output::some},
    {"ListQueues", list_queues, Output::some},
    {"ListQueueTags", list_queue_tags, Output::some},
    {"PurgeQueue", purge_queue, Output::none},
    {"RemovePermission", remove_permission, Output::none},
    {"SetQueueAttributes", set_queue_attributes, Output::none},
    {"StartMessageMoveTask", start_message_move_task, Output::some},
    {"TagQueue", tag_queue, Output::none},
    {"UntagQueue", untag_queue, Output::none},
});

Task<json::object> get_caller_identity(const Call& call, const json::object& /*input*/) {
  json::object output = call.new_object();
  output.emplace("Arn", fmt::format("arn:aws:iam::{}:root", call.options.account));
  output.emplace("UserId", call.options.account);
  output.emplace("Account", call.options.account);
  co_return output;
}

}  // namespace

const Action caller_identity_action{"GetCallerIdentity", get_caller_identity, Output::some};

bool is_action(std::string_view name) { return std::ranges::count(actions, name, &Action::name) != 0; }

const Action& find_action(std::string_view name) {
  for (const Action& action : actions) {
    if (action.name == name) return action;
  }
  throw Error(errors::invalid_action, "The action {} is not valid for this endpoint.", excerpt(name));
}

}  // namespace sluice::sqs
