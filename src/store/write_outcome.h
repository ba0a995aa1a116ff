#pragma once

#include <string>

#include <absl/functional/any_invocable.h>

namespace sluice {

// How a write ended that was left to the kernel.
struct WriteOutcome {
  enum Kind {
    durable,
    declined,  // Nothing failed, but it takes a call that may block. Make that, with the same bytes.
    failed,    // As if that call had thrown.
  };

  Kind kind = durable;
  std::string error;
};

using WriteEnded = absl::AnyInvocable<void(const WriteOutcome&)>;

}  // namespace sluice
