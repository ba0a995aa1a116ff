#pragma once

#include <span>

#include "api/sqs/api.h"

namespace sluice::sqs {

std::span<const Action> all_actions();

// queues.cpp
ActionFunction create_queue, get_queue_url, list_queues, delete_queue, purge_queue;

// attributes.cpp
ActionFunction get_queue_attributes, set_queue_attributes;

// tags.cpp
ActionFunction tag_queue, untag_queue, list_queue_tags;

// permissions.cpp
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
