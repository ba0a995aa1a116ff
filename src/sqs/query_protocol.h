#pragma once

#include <memory>
#include <string_view>

#include "http/message.h"
#include "sqs/actions.h"
#include "sqs/call.h"
#include "sqs/errors.h"

// AWS Query: from a form to the input that JSON would have given, and from an output or error to XML.

namespace sluice::sqs {

// query_request.cpp
ActionRequest parse_query_request(const http::Request& request, const json::storage_ptr& memory);

// query_response.cpp
std::unique_ptr<Result> make_xml_result(const Action& action, std::string_view request_id);
http::Response xml_response(const Error& error, std::string_view request_id);

}  // namespace sluice::sqs
