#pragma once

#include <optional>

#include "api/common/call.h"
#include "auth/key_watch.h"

// A key can be revoked, or expire, while its request waits.

namespace sluice::api {

// Throws auth::Denial if the caller's key no longer works. If only its grants have changed, it throws Refusal when the
// request holds messages, so that they are given back and the client asks again.
void require_standing(const Call& call);

// Cancels the request once its key is withdrawn, or has other grants. `call` must outlive `watch`.
void watch_standing(const Call& call, std::optional<auth::KeyWatch>& watch);

}  // namespace sluice::api
