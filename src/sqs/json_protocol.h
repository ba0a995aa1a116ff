#pragma once

#include <string_view>

#include "http/message.h"
#include "sqs/actions.h"
#include "sqs/call.h"
#include "sqs/errors.h"

// AWS JSON 1.0: from a request to an action and its input, and from its output or error to a response.

namespace sluice::sqs {

// `target` is the header X-Amz-Target.
ActionRequest parse_json_request(const http::Request& request, std::string_view target,
                                 const json::storage_ptr& memory);

http::Response json_response(const json::object& output);
http::Response json_response(const Error& error);

}  // namespace sluice::sqs
