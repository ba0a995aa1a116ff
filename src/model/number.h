#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice {

// Returns a Number attribute as it is delivered: plain decimal, with no needless sign, zero or point. Returns nullopt
// unless the text is a number of at most 38 significant digits that is zero or has a magnitude from 1e-128 to 1e126.
std::optional<std::string> normalize_number(std::string_view text);

}  // namespace sluice
