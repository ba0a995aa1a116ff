#pragma once

#include <string>
#include <string_view>

namespace sluice {

// Escapes untrusted text for one line of a terminal or log. Characters that could move the cursor, end the line or
// reorder it become JSON escapes, and invalid UTF-8 bytes become \ufffd. Valid JSON stays valid and equivalent.
std::string printable(std::string_view text);

}  // namespace sluice
