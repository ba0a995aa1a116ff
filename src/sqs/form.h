#pragma once

#include "http/message.h"
#include "sqs/call.h"

namespace sluice::sqs {

// The parameters of the query string and of a POST's body, nested at their periods: A.1.B=x gives
// {"A":{"1":{"B":"x"}}}. Throws unless they are well-formed UTF-8.
json::object parse_form(const http::Request& request, const json::storage_ptr& memory);

}  // namespace sluice::sqs
