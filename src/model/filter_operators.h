#pragma once

#include <cstddef>
#include <string_view>

#include "model/filter_policy.h"
#include "model/invalid_input.h"

// The operators of a filter policy, such as {"prefix": "a"}.

namespace sluice {

InvalidInput bad_filter_policy(std::string_view reason);

bool is_filter_operator(std::string_view name);

// Adds the alternative to the leaf, and returns its points toward the limit on wildcards. Throws InvalidInput.
std::size_t add_alternative(FilterPolicy::Leaf& leaf, const boost::json::value& alternative);

}  // namespace sluice
