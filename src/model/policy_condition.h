#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/time.h"

namespace sluice {

// The properties of a request that a policy's Condition can test.
struct RequestContext {
  std::string_view key_id;  // Empty, as are the next two, for an unsigned request.
  std::string_view account;
  std::string_view arn;
  std::string_view address;
  bool secure = false;
  Instant now;
};

using Condition = std::function<bool(const RequestContext&)>;

// One for each pair of operator and key. Throws std::invalid_argument for any that cannot be evaluated.
std::vector<Condition> read_conditions(const boost::json::value& block);

// Reads a policy element that is either an array or a single value. Throws std::invalid_argument.
std::vector<std::string> read_values(const boost::json::value& given, std::string_view name);

// A * stands for any run of characters, and a ? for one.
bool fits_pattern(const std::string& pattern, std::string_view text);

}  // namespace sluice
