#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "auth/denial.h"
#include "auth/keys.h"
#include "broker/catalog.h"
#include "http/message.h"

namespace sluice::auth {

class Gate;
class Policy;

// What a route asks of its caller. It has no default, so a table of routes cannot leave one out.
struct Access {
  constexpr Access(Permission needed, std::string_view policy_action) : permission(needed), action(policy_action) {}

  Permission permission;
  std::string_view action;  // What a queue's policy calls it, whichever API it is of.
};

// What several APIs have in common.
constexpr Access sending{Permission::send, "SendMessage"};
constexpr Access receiving{Permission::receive, "ReceiveMessage"};
constexpr Access deleting{Permission::receive, "DeleteMessage"};
constexpr Access changing_visibility{Permission::receive, "ChangeMessageVisibility"};
constexpr Access inspecting{Permission::inspect, "GetQueueAttributes"};
constexpr Access listing{Permission::inspect, "ListQueues"};
constexpr Access creating{Permission::manage, "CreateQueue"};
constexpr Access configuring{Permission::manage, "SetQueueAttributes"};
constexpr Access purging{Permission::manage, "PurgeQueue"};
constexpr Access destroying{Permission::manage, "DeleteQueue"};

// Whoever made a request, as far as that has been proved.
class Caller {
 public:
  // A hidden queue answers to its parent's grants and policy.
  [[nodiscard]] bool may(Access access, const Queue& queue) const;

  // For a name that no queue has, or has any longer. Only grants speak of those.
  [[nodiscard]] bool may(Access access, std::string_view queue_name) const;

  // These throw Denial instead.
  void require(Access access, const Queue& queue) const;
  void require(Access access, std::string_view queue_name) const;
  void require_signature() const;

  // For what concerns the whole server: only a key that manages every queue.
  [[nodiscard]] bool is_administrator() const;
  void require_administrator() const;

  // Null if the request was not signed, or the server has no keys.
  [[nodiscard]] const Key* key() const { return key_.get(); }
  [[nodiscard]] std::string_view key_id() const { return key_ ? key_->id : std::string_view(); }

 private:
  friend class Gate;

  Caller(const Gate* gate, KeyPtr key, const http::Peer& peer) : gate_(gate), key_(std::move(key)), peer_(&peer) {}

  [[noreturn]] void deny(std::string_view what) const;

  const Gate* gate_;  // Null on a server without keys, where anyone may do anything.
  KeyPtr key_;
  const http::Peer* peer_;
};

// Knows the keys, and tells who is calling. Safe from any thread.
class Gate {
 public:
  Gate(const Catalog& catalog, std::string account, std::string region)
      : catalog_(catalog), account_(std::move(account)), region_(std::move(region)) {}

  void use(KeySet keys);

  // Whether there are keys, and so checks.
  [[nodiscard]] bool enforcing() const { return enforcing_.load(std::memory_order_acquire); }

  // Takes SigV4 or OCI's signature, or none. The caller lasts as long as the request. Throws Denial.
  [[nodiscard]] Caller identify(const http::Request& request) const;

  // STOMP's login. The caller lasts as long as `peer`. Throws Denial.
  [[nodiscard]] Caller log_in(std::string_view login, std::string_view passcode, const http::Peer& peer) const;

 private:
  friend class Caller;

  struct CachedPolicy {
    std::uint64_t revision = 0;
    std::shared_ptr<const Policy> policy;
  };

  [[nodiscard]] std::shared_ptr<const KeySet> keys() const;
  [[nodiscard]] std::shared_ptr<const Policy> policy_of(const Queue& queue) const;

  const Catalog& catalog_;
  std::string account_;
  std::string region_;
  std::atomic<bool> enforcing_ = false;
  mutable std::shared_mutex mutex_;
  std::shared_ptr<const KeySet> keys_;
  mutable std::unordered_map<QueueId, CachedPolicy> policies_;
};

// The ARN by which policies name a key.
std::string key_arn(const Key& key, std::string_view server_account);

}  // namespace sluice::auth
