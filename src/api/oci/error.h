#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "auth/denial.h"
#include "broker/refusal.h"

namespace sluice::oci {

// An answer in the API's own terms. The message must be valid UTF-8.
class Error : public std::runtime_error {
 public:
  Error(int status, const char* code, const std::string& message)
      : std::runtime_error(message), status_(status), code_(code) {}

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] const char* code() const { return code_; }

 private:
  int status_;
  const char* code_;
};

// Reads as "<name> <requirement>."
Error invalid_parameter(std::string_view name, std::string_view requirement);
Error missing_parameter(std::string_view name);
Error limit_exceeded(const std::string& message);
Error channel_full(std::string_view channel);
Error not_found(std::string_view noun);
Error internal_error();

// For any outcome but OK.
Error error_for(Outcome outcome);
Error error_for(const auth::Denial& denial);

}  // namespace sluice::oci
