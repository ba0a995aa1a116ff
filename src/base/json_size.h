#pragma once

#include <cstddef>
#include <string_view>

namespace sluice {

// A JSON value can be two bytes of text but far more once parsed, so a limit on body size does not bound memory.
constexpr std::size_t json_values_max = 4096;

// Whether the text's arrays and objects have more than `limit` members in all. It need not be valid JSON.
bool has_too_many_json_values(std::string_view text, std::size_t limit = json_values_max);

}  // namespace sluice
