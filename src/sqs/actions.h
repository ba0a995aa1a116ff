#pragma once

#include <string_view>

#include "base/task.h"
#include "sqs/call.h"

namespace sluice::sqs {

// An action knows no wire protocol. Its input has passed check_types, and its output leaves out empty lists and maps.
// It throws Error or Refusal, having changed nothing.
using ActionFunction = Task<json::object>(const Call& call, const json::object& input);

struct Action {
  std::string_view name;
  ActionFunction* run;
};

// Throws if there is none.
const Action& find_action(std::string_view name);

// queues.cpp
ActionFunction create_queue, get_queue_url, list_queues, delete_queue, purge_queue;
ActionFunction get_queue_attributes, set_queue_attributes;

// send.cpp
ActionFunction send_message, send_message_batch;

// receive.cpp
ActionFunction receive_message;

// leases.cpp
ActionFunction delete_message, delete_message_batch, change_message_visibility, change_message_visibility_batch;

}  // namespace sluice::sqs
