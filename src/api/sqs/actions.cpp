#include "api/sqs/actions.h"

#include <array>

namespace sluice::sqs {
namespace {

using auth::Extent;
using auth::Permission;

// Searched linearly, so the most frequent actions come first.
constexpr auto actions = std::to_array<Action>({
    {"SendMessage", send_message, Output::some, auth::sending.on_any_channel()},
    {"ReceiveMessage", receive_message, Output::some, auth::receiving},
    {"DeleteMessage", delete_message, Output::none, auth::deleting},
    {"SendMessageBatch", send_message_batch, Output::some, auth::sending.on_any_channel().in_batch()},
    {"DeleteMessageBatch", delete_message_batch, Output::some, auth::deleting.in_batch()},
    {"ChangeMessageVisibility", change_message_visibility, Output::none, auth::changing_visibility},
    {"ChangeMessageVisibilityBatch", change_message_visibility_batch, Output::some,
     auth::changing_visibility.in_batch()},
    {"AddPermission", add_permission, Output::none, {Permission::manage, "AddPermission"}},
    {"CancelMessageMoveTask", cancel_message_move_task, Output::some, {Permission::manage, "CancelMessageMoveTask"}},
    {"CreateQueue", create_queue, Output::some, auth::creating},
    {"DeleteQueue", delete_queue, Output::none, auth::destroying},
    {"GetQueueAttributes", get_queue_attributes, Output::some, auth::inspecting},
    {"GetQueueUrl", get_queue_url, Output::some, {Permission::inspect, "GetQueueUrl", Extent::any_channel}},
    {"ListDeadLetterSourceQueues",
     list_dead_letter_source_queues,
     Output::some,
     {Permission::inspect, "ListDeadLetterSourceQueues", Extent::any_channel}},
    {"ListMessageMoveTasks", list_message_move_tasks, Output::some, {Permission::inspect, "ListMessageMoveTasks"}},
    {"ListQueues", list_queues, Output::some, auth::listing},
    {"ListQueueTags", list_queue_tags, Output::some, {Permission::inspect, "ListQueueTags", Extent::any_channel}},
    {"PurgeQueue", purge_queue, Output::none, auth::purging},
    {"RemovePermission", remove_permission, Output::none, {Permission::manage, "RemovePermission"}},
    {"SetQueueAttributes", set_queue_attributes, Output::none, auth::configuring},
    {"StartMessageMoveTask", start_message_move_task, Output::some, {Permission::manage, "StartMessageMoveTask"}},
    {"TagQueue", tag_queue, Output::none, {Permission::manage, "TagQueue"}},
    {"UntagQueue", untag_queue, Output::none, {Permission::manage, "UntagQueue"}},
});

}  // namespace

std::span<const Action> all_actions() { return actions; }

}  // namespace sluice::sqs
