#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Numbers as people read them.

namespace sluice {

std::string count_of(std::int64_t count, std::string_view noun);
std::string brief_duration(std::int64_t millis);
std::string brief_size(std::int64_t bytes);

}  // namespace sluice
