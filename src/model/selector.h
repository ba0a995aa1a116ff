#pragma once

#include <string>
#include <string_view>

#include "schema/stored/settings.pb.h"

namespace sluice {

using pb::Selector;

// Selects everything, and costs nothing to pass.
inline const Selector& whole_queue() { return Selector::default_instance(); }

// Empty text selects everything, a trailing star makes a prefix, and anything else is one channel's id.
Selector parse_selector(std::string_view text);
Selector exact_selector(std::string_view channel);
std::string to_string(const Selector& selector);

bool matches(const Selector& selector, std::string_view channel);

// Whether `outer` matches every channel that `inner` does.
bool encloses(const Selector& outer, const Selector& inner);

// Whether some channel matches both. Then one of them encloses the other.
inline bool overlap(const Selector& one, const Selector& other) { return encloses(one, other) || encloses(other, one); }

}  // namespace sluice
