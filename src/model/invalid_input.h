#pragma once

#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "model/characters.h"

namespace sluice {

// A user-supplied name or value is invalid. Each front end converts this to one of its own errors. Pass user text
// through excerpt() before putting it in the message.
class InvalidInput : public std::runtime_error {
 public:
  enum Kind { attribute_name, attribute_value, parameter_value, over_limit };

  template <class... Arguments>
  InvalidInput(Kind kind, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

inline InvalidInput invalid_value(std::string_view name, std::string_view value, std::string_view reason) {
  return {InvalidInput::parameter_value, "Value {} for parameter {} is invalid. Reason: {}", excerpt(value), name,
          reason};
}

}  // namespace sluice
