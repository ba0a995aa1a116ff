#pragma once

#include <stdexcept>
#include <string>

namespace sluice::auth {

// An authentication or authorization failure. The client sees the message, so it has no secret and echoes no input.
class Denial : public std::runtime_error {
 public:
  enum class Cause { unsigned_request, malformed, unknown_key, wrong_signature, not_permitted };

  Denial(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace sluice::auth
