#pragma once

#include <cstddef>
#include <string_view>

namespace sluice::http {

// A parsed value takes many times the two bytes that can spell it, so a body's size alone does not bound its memory.
constexpr std::size_t json_values_max = 4096;

// Whether the text's lists and objects have more than that many members. It need not be valid JSON.
bool has_too_many_json_values(std::string_view text);

}  // namespace sluice::http
