#include "api/common/standing.h"

namespace sluice::api {

using Standing = auth::Gate::Standing;

void require_standing(const Call& call) {
  const Standing standing = call.gate.standing_of(call.caller, call.request);
  if (standing == Standing::regranted && call.request.undo) throw Refusal(pb::UNAVAILABLE);
  if (standing != Standing::withdrawn) return;
  throw auth::Denial(auth::Denial::Cause::unknown_key,
                     call.caller.key() ? "The key has been revoked, or has expired." : "The server now needs a key.");
}

void watch_standing(const Call& call, std::optional<auth::KeyWatch>& watch) {
  if (!call.caller.key()) return;
  watch.emplace(call.gate.keys(), *call.caller.key(), [&call] {
    if (call.gate.standing_of(call.caller, call.request) != Standing::intact)
      call.request.cancellation.cancel(Cancellation::Reason::stopping);
  });
}

}  // namespace sluice::api
