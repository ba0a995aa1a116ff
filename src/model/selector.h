#pragma once

#include <string>
#include <string_view>

#include "schema/stored/settings.pb.h"

namespace sluice {

using pb::Selector;

// Empty text selects everything, a trailing star makes a prefix, and anything else is one channel's id.
Selector parse_selector(std::string_view text);
Selector exact_selector(std::string_view channel);
std::string to_string(const Selector& selector);

bool matches(const Selector& selector, std::string_view channel);

}  // namespace sluice
