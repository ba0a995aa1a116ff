#pragma once

#include <string_view>

#include "http/message.h"
#include "sqs/call.h"
#include "sqs/errors.h"

// AWS JSON 1.0: from a request to an action's name and input, and from its output or error to a response.

namespace sluice::sqs {

std::string_view json_action_name(const http::Request& request);
json::object parse_json_input(std::string_view body, const json::storage_ptr& memory);

http::Response json_response(const json::object& output);
http::Response json_response(const Error& error);

}  // namespace sluice::sqs
