#include "auth/gate.h"

#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "auth/oci_signature.h"
#include "auth/sigv4.h"
#include "base/text.h"
#include "crypto/primitives.h"
#include "model/policy.h"
#include "telemetry/log.h"

namespace sluice::auth {
namespace {

// Counted as text. A parsed policy takes several times as much.
constexpr std::size_t policy_bytes_cached_max = 2 << 20;

constexpr std::size_t queues_warned_of_max = 100;

void log_warnings(const Queue& queue, const std::vector<std::string>& warnings) {
  log_warning(fmt::format("Check the policy of queue {}: {}", queue.name(), fmt::join(warnings, "; ")));
}

}  // namespace

Instant wall_time() { return std::chrono::time_point_cast<Millis>(std::chrono::system_clock::now()); }

Identity identity_of(const Key& key, std::string_view server_account) {
  return {key.id, key.account.empty() ? server_account : key.account};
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

std::vector<std::string> Gate::policy_warnings(const Queue& queue) const {
  const std::shared_ptr<const Policy> policy = policy_of(queue);
  if (!policy) return {};
  const std::shared_ptr<const KeySet> known = keys();
  std::vector<Identity> identities;
  identities.reserve(known->size());
  for (const auto& [id, key] : known->by_id()) identities.push_back(identity_of(*key, here_.account));
  return policy->warnings(identities);
}

void Gate::log_policy_warnings(std::string_view queue_name) const {
  const QueuePtr queue = catalog_.find(queue_name);
  if (!queue) return;
  if (const auto warnings = policy_warnings(*queue); !warnings.empty()) log_warnings(*queue, warnings);
}

void Gate::log_policy_warnings() const {
  std::size_t flawed = 0;
  for (const QueuePtr& queue : catalog_.all_queues()) {
    const std::vector<std::string> warnings = policy_warnings(*queue);
    if (!warnings.empty() && ++flawed <= queues_warned_of_max) log_warnings(*queue, warnings);
  }
  if (flawed <= queues_warned_of_max) return;
  log_warning(
      fmt::format("Check the policies of {} more queues, which the console marks", flawed - queues_warned_of_max));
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
  auto policy = std::make_shared<const Policy>(document->second, here_, queue.name());
  const std::unique_lock lock(mutex_);
  policy_bytes_cached_ += document->second.size();
  if (policy_bytes_cached_ > policy_bytes_cached_max) {
    policies_.clear();
    policy_bytes_cached_ = document->second.size();
  }
  policies_[queue.id()] = {revision, policy};
  return policy;
}

std::string key_arn(const Key& key, std::string_view server_account) { return identity_of(key, server_account).arn(); }

}  // namespace sluice::auth
