#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "auth/denial.h"
#include "auth/keys.h"
#include "catalog/queue.h"
#include "http/message.h"
#include "model/channel_set.h"

namespace sluice {
struct RequestContext;
}

namespace sluice::auth {

class Gate;

// How much of a queue a caller must have.
enum class Extent {
  queue,        // All of it: no grant on channels will do.
  selection,    // Every channel that the call selects, which without a selector is the whole queue.
  any_channel,  // Some of them. The operation tells nothing of channels, or itself keeps to those of the caller.
};

// The authorization that a route requires. It has no default constructor, so a route table cannot omit it.
struct Access {
  constexpr Access(Permission needed, std::string_view policy_action, Extent how_much = Extent::queue)
      : permission(needed), extent(how_much), action(policy_action) {}

  [[nodiscard]] constexpr Access in_batch() const {
    Access access = *this;
    access.batch = true;
    return access;
  }

  [[nodiscard]] constexpr Access on_any_channel() const {
    Access access = *this;
    access.extent = Extent::any_channel;
    return access;
  }

  // For a topic's policy, which may test the endpoint.
  [[nodiscard]] constexpr Access for_endpoint_of(const pb::Subscription& wanted) const {
    Access access = *this;
    access.subscription = &wanted;
    return access;
  }

  Permission permission;
  Extent extent;
  bool batch = false;
  std::string_view action;  // The action's name in queue policies, which is SQS's name for every API but SNS.
  const pb::Subscription* subscription = nullptr;
};

// Used by more than one API.
constexpr Access sending{Permission::send, "SendMessage", Extent::selection};
constexpr Access receiving{Permission::receive, "ReceiveMessage", Extent::selection};
constexpr Access deleting{Permission::receive, "DeleteMessage", Extent::any_channel};
constexpr Access changing_visibility{Permission::receive, "ChangeMessageVisibility", Extent::any_channel};
constexpr Access inspecting{Permission::inspect, "GetQueueAttributes", Extent::selection};
constexpr Access listing{Permission::inspect, "ListQueues", Extent::any_channel};
constexpr Access creating{Permission::manage, "CreateQueue"};
// Rules too, since a rule on some channels replaces a wider one that binds them.
constexpr Access configuring{Permission::manage, "SetQueueAttributes"};
constexpr Access purging{Permission::manage, "PurgeQueue", Extent::selection};
constexpr Access destroying{Permission::manage, "DeleteQueue", Extent::selection};
constexpr Access subscribing{Permission::receive, "Subscribe"};

// The authenticated (or anonymous) sender of a request.
class Caller {
 public:
  // For a hidden queue, this checks its parent's grants and policy.
  [[nodiscard]] bool may(Access access, const Queue& queue, const Selector& selector = whole_queue()) const;

  // Checks only the key's grants. For a queue that does not exist yet or was deleted, and so has no policy.
  [[nodiscard]] bool may(Access access, std::string_view queue_name, const Selector& selector = whole_queue()) const;

  // Like may(), but these throw Denial. The first returns channels().
  ChannelSet require(Access access, const Queue& queue, const Selector& selector = whole_queue()) const;
  void require(Access access, std::string_view queue_name, const Selector& selector = whole_queue()) const;

  // For each message of a call. `channels` is what require() returned.
  void require_channel(Access access, const ChannelSet& channels, std::string_view channel) const {
    if (!channels.has(channel)) deny_channels(access, channels, exact_selector(channel));
  }

  // Those of the queue on which the caller has this access, whatever its extent. Nullopt if it has none there.
  [[nodiscard]] std::optional<ChannelSet> channels(Access access, const Queue& queue) const;

  // Those that the caller may count: the whole queue, or its grants that no Deny touches. Nullopt if there are none.
  [[nodiscard]] std::optional<ChannelSet> visible_channels(const Queue& queue) const;

  // Whether the caller's key made this subscription, and could make it again. Then it needs no grant to manage it.
  [[nodiscard]] bool owns(const Queue& subscription) const;

  // Throws Denial unless the caller has this access to the subscription's topic, or owns it and no policy denies that.
  void require_unless_owner(Access access, const Queue& subscription) const;

  void require_signature() const;

  // True if the caller may manage every queue, which server-wide operations require.
  [[nodiscard]] bool is_administrator() const;
  void require_administrator() const;

  // Null if the request was not signed, or the server has no keys.
  [[nodiscard]] const Key* key() const { return key_.get(); }
  [[nodiscard]] std::string_view key_id() const { return key_ ? key_->id : std::string_view(); }

  // How a lease remembers this caller: its address, a space, and its key's id.
  [[nodiscard]] std::string as_holder() const { return (peer_->address + ' ').append(key_id()); }

 private:
  friend class Gate;

  Caller(const Gate* gate, KeyPtr key, const net::Peer& peer) : gate_(gate), key_(std::move(key)), peer_(&peer) {}

  [[nodiscard]] std::optional<ChannelSet> granted(Permission permission, std::string_view queue_name) const;

  [[nodiscard]] RequestContext context_of(Access access) const;

  [[noreturn]] void deny(std::string_view what) const;
  [[noreturn]] void deny_queue(Access access, std::string_view queue_name) const;
  [[noreturn]] void deny_channels(Access access, const ChannelSet& channels, const Selector& selector) const;

  const Gate* gate_;  // Null on a server without keys, where anyone may do anything.
  KeyPtr key_;
  const net::Peer* peer_;
};

}  // namespace sluice::auth
