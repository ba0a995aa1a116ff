#include "sqs/actions.h"

#include <array>

#include "sqs/characters.h"
#include "sqs/errors.h"

namespace sluice::sqs {
namespace {

// The busiest come first.
constexpr auto actions = std::to_array<Action>({
    {"SendMessage", send_message},
    {"ReceiveMessage", receive_message},
    {"DeleteMessage", delete_message},
    {"SendMessageBatch", send_message_batch},
    {"DeleteMessageBatch", delete_message_batch},
    {"ChangeMessageVisibility", change_message_visibility},
    {"ChangeMessageVisibilityBatch", change_message_visibility_batch},
    {"CreateQueue", create_queue},
    {"DeleteQueue", delete_queue},
    {"GetQueueAttributes", get_queue_attributes},
    {"GetQueueUrl", get_queue_url},
    {"ListQueues", list_queues},
    {"PurgeQueue", purge_queue},
    {"SetQueueAttributes", set_queue_attributes},
});

}  // namespace

const Action& find_action(std::string_view name) {
  for (const Action& action : actions) {
    if (action.name == name) return action;
  }
  throw Error(errors::invalid_action, "The action {} is not valid for this endpoint.", excerpt(name));
}

}  // namespace sluice::sqs
