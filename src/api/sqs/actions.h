#pragma once

#include <string_view>

#include "base/task.h"
#include "sqs/call.h"

namespace sluice::sqs {

// An action knows no wire protocol. Its input has passed check_types, and its output leaves out empty lists and maps.
// Those on messages are too busy to build a tree, so they write most of theirs to call.result, and return the rest.
// It throws Error or Refusal, having changed nothing.
using ActionFunction = Task<json::object>(const Call& call, const json::object& input);

enum class Output { none, some };

struct Action {
  std::string_view name;
  ActionFunction* run;
  Output output;
  auth::Access access;
};

// What either protocol makes of a request.
struct ActionRequest {
  const Action& action;
  json::object input;
};

// Throws if there is none.
const Action& find_action(std::string_view name);
bool is_action(std::string_view name);

// The one action of STS, which tools call to learn their account.
extern const Action caller_identity_action;

// queues.cpp
ActionFunction create_queue, get_queue_url, list_queues, delete_queue, purge_queue;
ActionFunction get_queue_attributes, set_queue_attributes;

// tags.cpp
ActionFunction tag_queue, untag_queue, list_queue_tags;

// policy.cpp
ActionFunction add_permission, remove_permission;

// dead_letters.cpp
ActionFunction list_dead_letter_source_queues;
ActionFunction start_message_move_task, list_message_move_tasks, cancel_message_move_task;

// send.cpp
ActionFunction send_message, send_message_batch;

// receive.cpp
ActionFunction receive_message;

// leases.cpp
ActionFunction delete_message, delete_message_batch, change_message_visibility, change_message_visibility_batch;

}  // namespace sluice::sqs
