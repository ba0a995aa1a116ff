#include "auth/gate.h"

#include <mutex>

#include <fmt/format.h>

#include "auth/oci_signature.h"
#include "auth/sigv4.h"
#include "base/text.h"
#include "crypto/primitives.h"
#include "model/policy.h"

namespace sluice::auth {
namespace {

constexpr std::size_t policies_cached_max = 16'384;

// Clients sign with the system clock, and Loop::now() drifts from it.
Instant wall_time() { return std::chrono::time_point_cast<Millis>(std::chrono::system_clock::now()); }

// A policy can give access to a queue's messages, but only a key's grants can allow configuring the queue.
bool policy_can_allow(Access access) {
  return access.permission != Permission::manage || access.action == "PurgeQueue";
}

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

  RequestContext request{.address = peer_->address, .secure = peer_->secure, .now = wall_time()};
  const std::string arn = key_ ? key_arn(*key_, gate_->here_.account) : "";
  if (key_) {
    request.key_id = key_->id;
    request.account = key_->account.empty() ? gate_->here_.account : key_->account;
    request.arn = arn;
  }
  const Policy::Verdict verdict =
      policy->judge(access.action, queue_arn(gate_->here_, queue.name()), gate_->here_.account, request);
  return verdict != Policy::Verdict::deny &&
         (granted || (verdict == Policy::Verdict::allow && policy_can_allow(access)));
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

void Gate::use(KeySet keys) {
  const std::unique_lock lock(mutex_);
  keys_ = std::make_shared<const KeySet>(std::move(keys));
  enforcing_.store(keys_->size() != 0, std::memory_order_release);
}

Caller Gate::identify(const http::Request& request) const {
  if (!enforcing()) return {nullptr, nullptr, request.peer};
  const auto verify = has_oci_signature(request) ? verify_oci_signature : verify_sigv4;
  return {this, verify(request, *keys(), wall_time()), request.peer};
}

Caller Gate::log_in(std::string_view login, std::string_view passcode, const net::Peer& peer) const {
  if (!enforcing()) return {nullptr, nullptr, peer};
  // OCI's clients put a tenancy before the user, and send the token in base64.
  KeyPtr key = keys()->with_secret(login.substr(login.rfind('/') + 1));
  if (!key || !(equal_secrets(passcode, key->secret) || equal_secrets(passcode, to_base64(key->secret)))) {
    throw Denial(Denial::Cause::wrong_signature, "The login must be a key's id, and the passcode its secret.");
  }
  return {this, std::move(key), peer};
}

std::shared_ptr<const KeySet> Gate::keys() const {
  const std::shared_lock lock(mutex_);
  return keys_;
}

std::shared_ptr<const Policy> Gate::policy_of(const Queue& queue) const {
  const auto& attributes = queue.definition().sqs().attributes();
  const auto document = attributes.find("Policy");
  if (document == attributes.end()) return nullptr;
  const std::uint64_t revision = queue.definition().revision();
  {
    const std::shared_lock lock(mutex_);
    const auto cached = policies_.find(queue.id());
    if (cached != policies_.end() && cached->second.revision == revision) return cached->second.policy;
  }
  auto policy = std::make_shared<const Policy>(document->second);
  const std::unique_lock lock(mutex_);
  if (policies_.size() >= policies_cached_max) policies_.clear();
  policies_[queue.id()] = {revision, policy};
  return policy;
}

std::string key_arn(const Key& key, std::string_view server_account) {
  return fmt::format("arn:aws:iam::{}:user/{}", key.account.empty() ? server_account : key.account, key.id);
}

}  // namespace sluice::auth
