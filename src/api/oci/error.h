#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "auth/denial.h"
#include "model/invalid_input.h"
#include "model/refusal.h"

namespace sluice::oci {

// An OCI error response. The message must be valid UTF-8.
class Error : public std::runtime_error {
 public:
  Error(int status, const char* code, const std::string& message)
      : std::runtime_error(message), status_(status), code_(code) {}

  static Error from(Outcome outcome);  // Any but OK.
  static Error from(const auth::Denial& denial);
  static Error from(const InvalidInput& invalid) { return {400, "InvalidParameter", invalid.what()}; }
  static Error internal();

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

}  // namespace sluice::oci
