#pragma once

#include <stdexcept>

namespace sluice::client {

// No answer came, or the server failed. So what was asked may or may not have happened.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sluice::client
