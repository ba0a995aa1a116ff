#pragma once

#include <memory>

#include <absl/functional/any_invocable.h>

#include "async/task.h"

namespace sluice::net {

// Takes back what an answer would have told its client. It is called at most once, and only if the answer's end
// certainly never left this machine.
using Undo = absl::AnyInvocable<Task<>()>;

// The connection stays alive meanwhile, so a server that is stopping waits for the undo.
inline Task<> run_undo(Undo undo, [[maybe_unused]] std::shared_ptr<void> connection) { co_await undo(); }

}  // namespace sluice::net
