#pragma once

#include <string>
#include <string_view>

#include "api/aws/input.h"

// A listing's NextToken, which holds the last name of the page before.

namespace sluice::aws {

std::string to_page_token(std::string_view last_name);

// That name, or nothing for the first page. Throws if the token is not one of ours.
std::string read_page_token(const json::object& input);

}  // namespace sluice::aws
