#pragma once

#include <string>
#include <string_view>

namespace sluice {

// Users' text, safe for one line of a terminal or a log. Whatever could move the cursor, end the line or reorder it
// becomes a JSON escape, and each byte that is not UTF-8 becomes \ufffd. So JSON stays JSON, and keeps its meaning.
std::string printable(std::string_view text);

}  // namespace sluice
