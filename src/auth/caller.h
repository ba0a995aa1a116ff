#pragma once

#include <string_view>
#include <utility>

#include "auth/denial.h"
#include "auth/keys.h"
#include "catalog/queue.h"
#include "http/message.h"

namespace sluice::auth {

class Gate;

// The authorization that a route requires. It has no default constructor, so a route table cannot omit it.
struct Access {
  constexpr Access(Permission needed, std::string_view policy_action) : permission(needed), action(policy_action) {}

  [[nodiscard]] constexpr Access in_batch() const {
    Access access = *this;
    access.batch = true;
    return access;
  }

  Permission permission;
  bool batch = false;
  std::string_view action;  // The action's name in queue policies, which is SQS's name for every API.
};

// Used by more than one API.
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

// The authenticated (or anonymous) sender of a request.
class Caller {
 public:
  // For a hidden queue, this checks its parent's grants and policy.
  [[nodiscard]] bool may(Access access, const Queue& queue) const;

  // Checks only the key's grants. For a queue that does not exist yet or was deleted, and so has no policy.
  [[nodiscard]] bool may(Access access, std::string_view queue_name) const;

  // Like may(), but these throw Denial.
  void require(Access access, const Queue& queue) const;
  void require(Access access, std::string_view queue_name) const;
  void require_signature() const;

  // True if the caller may manage every queue, which server-wide operations require.
  [[nodiscard]] bool is_administrator() const;
  void require_administrator() const;

  // Null if the request was not signed, or the server has no keys.
  [[nodiscard]] const Key* key() const { return key_.get(); }
  [[nodiscard]] std::string_view key_id() const { return key_ ? key_->id : std::string_view(); }

 private:
  friend class Gate;

  Caller(const Gate* gate, KeyPtr key, const net::Peer& peer) : gate_(gate), key_(std::move(key)), peer_(&peer) {}

  [[noreturn]] void deny(std::string_view what) const;

  const Gate* gate_;  // Null on a server without keys, where anyone may do anything.
  KeyPtr key_;
  const net::Peer* peer_;
};

}  // namespace sluice::auth
