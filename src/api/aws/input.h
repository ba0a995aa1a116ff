#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "api/aws/service.h"
#include "base/time.h"

// Reading an action's input. A null member counts as absent, and an unknown one is ignored.

namespace sluice::aws {

// Throws if any member, at any depth, has the wrong type. The readers below rely on it.
void check_types(const Service& service, const json::object& input);

// Returns json::kind::null for an unknown name.
json::kind kind_of_member(const Service& service, std::string_view name);

std::optional<std::string_view> optional_text(const json::object& input, std::string_view name);

// These throw if it is absent or empty.
const json::array& required_list(const json::object& input, std::string_view name);
std::string_view required_text(const json::object& input, std::string_view name);

// Throws unless it is 1 to 128 ASCII characters, with no space or control.
std::optional<std::string_view> optional_token(const json::object& input, std::string_view name);

// These throw if it is out of range.
std::optional<std::uint32_t> optional_number(const json::object& input, std::string_view name, std::uint32_t low,
                                             std::uint32_t high);
std::optional<Seconds> optional_seconds(const json::object& input, std::string_view name, std::uint32_t high);

// Empty if absent.
const json::array& list_member(const json::object& input, std::string_view name);
const json::object& map_member(const json::object& input, std::string_view name);

// An element of a list or map of strings.
inline std::string_view text_of(const json::value& value) { return value.as_string(); }

}  // namespace sluice::aws
