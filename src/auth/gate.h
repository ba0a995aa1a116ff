#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "auth/caller.h"
#include "auth/keys.h"
#include "catalog/catalog.h"
#include "http/message.h"
#include "model/names.h"

namespace sluice {
class Policy;
struct Identity;
}  // namespace sluice

namespace sluice::auth {

// Holds the access keys and authenticates requests. Thread-safe.
class Gate {
 public:
  Gate(const Catalog& catalog, std::string account, std::string region)
      : catalog_(catalog), here_{std::move(account), std::move(region)} {}

  void use(KeySet keys);

  // Whether any keys are configured. Without keys, nothing is checked.
  [[nodiscard]] bool enforcing() const { return enforcing_.load(std::memory_order_acquire); }

  // Accepts SigV4, an OCI signature or no signature. The result must not outlive the request. Throws Denial.
  [[nodiscard]] Caller identify(const http::Request& request) const;

  // Authenticates by key id and secret, for STOMP and HTTP Basic. The result must not outlive `peer`. Throws Denial.
  [[nodiscard]] Caller log_in(std::string_view login, std::string_view passcode, const net::Peer& peer) const;

  // What in the queue's policy does not do what it seems to, a sentence each.
  [[nodiscard]] std::vector<std::string> policy_warnings(const Queue& queue) const;

  // Logs those of one queue, or of all.
  void log_policy_warnings(std::string_view queue_name) const;
  void log_policy_warnings() const;

 private:
  friend class Caller;

  struct CachedPolicy {
    std::uint64_t revision = 0;
    std::shared_ptr<const Policy> policy;
  };

  [[nodiscard]] std::shared_ptr<const KeySet> keys() const;
  [[nodiscard]] std::shared_ptr<const Policy> policy_of(const Queue& queue) const;

  const Catalog& catalog_;
  Location here_;
  std::atomic<bool> enforcing_ = false;
  mutable std::shared_mutex mutex_;
  std::shared_ptr<const KeySet> keys_ = std::make_shared<const KeySet>();
  mutable std::unordered_map<QueueId, CachedPolicy> policies_;
  mutable std::size_t policy_bytes_cached_ = 0;
};

// Clients sign with the system clock, and Loop::now() drifts from it.
Instant wall_time();

Identity identity_of(const Key& key, std::string_view server_account);

// The ARN by which policies name a key.
std::string key_arn(const Key& key, std::string_view server_account);

}  // namespace sluice::auth
