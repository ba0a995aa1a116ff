#pragma once

#include <string>
#include <string_view>

#include "sqs/errors.h"

// A queue's Policy attribute.

namespace sluice::sqs {

constexpr std::string_view policy_attribute = "Policy";

// The policy as it is stored: without white space, in its own order. Throws if it is malformed, and throws
// `too_many_statements` if it has those.
std::string normalize_policy(std::string_view text, const ErrorKind& too_many_statements);

// Whether two stored policies differ in more than the ids of their statements.
bool policies_differ(std::string_view left, std::string_view right);

}  // namespace sluice::sqs
