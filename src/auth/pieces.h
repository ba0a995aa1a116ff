#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "base/text.h"

// Parsing helpers shared by SigV4 and OCI signatures.

namespace sluice::auth {

// Limited because each signed header costs a scan of the request's headers.
constexpr std::size_t signed_headers_max = 64;

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace sluice::auth
