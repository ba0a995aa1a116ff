#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/object.hpp>

#include "base/text.h"
#include "model/invalid_input.h"
#include "model/names.h"
#include "schema/format_level.h"

// Types shared by the tables of queue settings and rule attributes. Users see every attribute as text.

namespace sluice {

namespace json = boost::json;

// A value that a user gave an attribute. The parsing methods throw InvalidInput if it is bad.
struct Assignment {
  std::string_view name;
  std::string_view value;
  const Location* here = nullptr;  // Given for queue settings, some of which hold ARNs.

  [[nodiscard]] InvalidInput invalid(std::string_view wanted) const {
    return {InvalidInput::attribute_value, "Invalid value '{}' for the parameter {}: it must be {}.", excerpt(value),
            name, wanted};
  }

  [[nodiscard]] std::uint64_t number(std::uint64_t low, std::uint64_t high) const {
    const auto parsed = parse_number<std::uint64_t>(value);
    if (!parsed || *parsed < low || *parsed > high)
      throw invalid(
          fmt::format("a whole number from {} to {}", low, high == 1ULL << 50 ? "2^50" : fmt::to_string(high)));
    return *parsed;
  }

  [[nodiscard]] bool boolean() const {
    const bool on = equal_ignoring_case(value, "true");
    if (!on && !equal_ignoring_case(value, "false")) throw invalid("true or false");
    return on;
  }

  // True for `on` and false for `off`.
  [[nodiscard]] bool either(std::string_view off, std::string_view on) const {
    if (value != off && value != on) throw invalid(fmt::format("{} or {}", off, on));
    return value == on;
  }
};

// Converts between an attribute's text and the field of `Holder` that stores it.
template <class Holder>
struct Codec {
  std::optional<std::string> (*read)(const Holder&);  // Returns nullopt if it is unset.
  void (*write)(Holder&, const Assignment&);
};

// How the console's form shows an attribute.
struct FormField {
  int position = 0;  // From 1. 0 omits the field from the form.
  std::string_view label;
  std::string_view choices;  // A JSON object from values to their labels. Empty for a number or text.
  bool text = false;
};

}  // namespace sluice
