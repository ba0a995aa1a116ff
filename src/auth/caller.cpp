#include "auth/caller.h"

#include <fmt/format.h>

#include "auth/gate.h"
#include "model/policy.h"

namespace sluice::auth {
namespace {

// The actions needed to repair a policy. A policy cannot deny them to administrators, which prevents a lockout.
bool repairs_policy(Access access) {
  return access.action == "SetQueueAttributes" || access.action == "RemovePermission" ||
         access.action == "GetQueueAttributes" || access.action == "GetQueueUrl";
}

}  // namespace

bool Caller::may(Access access, const Queue& queue) const {
  if (!gate_) return true;
  if (queue.hidden()) {
    const QueuePtr parent = gate_->catalog_.find(queue.definition().parent());
    return parent && may(access, *parent);
  }
  const bool granted = may(access, queue.name());
  const std::shared_ptr<const Policy> policy = gate_->policy_of(queue);
  if (!policy || (repairs_policy(access) && is_administrator())) return granted;

  const RequestContext request{.caller = key_ ? identity_of(*key_, gate_->here_.account) : Identity{},
                               .address = peer_->address,
                               .secure = peer_->secure,
                               .now = wall_time()};
  const Policy::Verdict verdict = policy->judge({access.action, access.batch}, request);
  return verdict == Policy::Verdict::silent ? granted : verdict == Policy::Verdict::allow;
}

bool Caller::may(Access access, std::string_view queue_name) const {
  return !gate_ || (key_ && key_->grants.allow(access.permission, queue_name));
}

void Caller::require(Access access, const Queue& queue) const {
  if (may(access, queue)) return;
  const bool granted = !queue.hidden() && may(access, queue.name());
  deny(fmt::format("perform {} on this queue{}", access.action, granted ? ", whose policy denies it" : ""));
}

void Caller::require(Access access, std::string_view queue_name) const {
  if (!may(access, queue_name)) deny(fmt::format("perform {} on this queue", access.action));
}

void Caller::require_signature() const {
  if (gate_ && !key_) throw Denial(Denial::Cause::unsigned_request, "The request must be signed.");
}

bool Caller::is_administrator() const { return !gate_ || (key_ && key_->grants.manage_everything()); }

void Caller::require_administrator() const {
  if (!is_administrator()) deny("do this, which takes a grant to manage every queue");
}

void Caller::deny(std::string_view what) const {
  require_signature();
  throw Denial(Denial::Cause::not_permitted, fmt::format("The key {} is not authorized to {}.", key_->id, what));
}

}  // namespace sluice::auth
