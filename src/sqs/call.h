#pragma once

#include <boost/json/value.hpp>

#include "broker/broker.h"
#include "http/message.h"
#include "sqs/api.h"
#include "sqs/result.h"

namespace sluice::sqs {

namespace json = boost::json;

// What an action has to work with, besides its input.
struct Call {
  Broker& broker;
  MoveTasks& move_tasks;
  const Options& options;
  http::Request& request;
  const auth::Caller& caller;
  auth::Access access;       // What the action asks of the caller on each queue that it names.
  json::storage_ptr memory;  // Freed all at once, when the request ends.
  bool answers_in_xml = false;
  Result* result = nullptr;  // For the actions on messages.

  [[nodiscard]] json::object new_object(std::size_t members = 0) const { return json::object(members, memory); }
};

}  // namespace sluice::sqs
