#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/time.h"

// The Condition of a policy's statement.

namespace sluice::auth {

// What a policy can ask about a request.
struct Circumstances {
  std::string_view key_id;  // Empty, as are the next two, for an unsigned request.
  std::string_view account;
  std::string_view arn;
  std::string_view address;
  bool secure = false;
  Instant now;
};

using Condition = std::function<bool(const Circumstances&)>;

// One for each pair of operator and key. Throws std::invalid_argument for any that cannot be evaluated.
std::vector<Condition> read_conditions(const boost::json::value& block);

// A policy's way of giving a list: several values in an array, or one by itself. Throws std::invalid_argument.
std::vector<std::string> read_values(const boost::json::value& given, std::string_view name);

// A * stands for any run of characters, and a ? for one.
bool fits_pattern(const std::string& pattern, std::string_view text);

}  // namespace sluice::auth
