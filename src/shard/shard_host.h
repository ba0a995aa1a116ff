#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "async/loop.h"
#include "async/task.h"
#include "base/answer_room.h"
#include "catalog/keyring.h"
#include "catalog/notary.h"
#include "schema/wire/calls.pb.h"

namespace sluice {

// Where a reply goes. Called once, from any thread.
class ReplyHandler {
 public:
  ReplyHandler(std::nullptr_t = nullptr) {}

  // A shard in this process answers a Receive or Peek with only what it can add to `room`, which must last until then.
  template <class Function>
    requires(!std::same_as<Function, ReplyHandler> && std::invocable<Function&, pb::Reply>)
  ReplyHandler(Function function, AnswerRoom* room = nullptr) : function_(std::move(function)), room_(room) {}

  void operator()(pb::Reply&& reply) { function_(std::move(reply)); }
  explicit operator bool() const { return function_ != nullptr; }
  [[nodiscard]] AnswerRoom* room() const { return room_; }

 private:
  absl::AnyInvocable<void(pb::Reply&&)> function_;
  AnswerRoom* room_ = nullptr;
};

// What a shard needs of the process that runs it. Safe from any loop.
class ShardHost {
 public:
  virtual ~ShardHost() = default;

  [[nodiscard]] virtual const Catalog& catalog() const = 0;
  virtual Keyring& keyring() = 0;
  virtual Notary& notary() = 0;

  // Commands from one loop to one shard arrive in order. A failure is an outcome in the reply.
  virtual void submit(pb::Command command, ReplyHandler handler) = 0;

  // Returns a random number that this host has not returned before.
  virtual std::uint64_t draw() = 0;
};

Task<pb::Reply> ask(ShardHost& host, pb::Command command);

// send_refreshes waits for every reply and ignores failures: a shard that is not serving rereads the catalog on start.
using Submit = std::function<void(pb::Command command, ReplyHandler handler)>;
Task<> send_refreshes(Submit submit, std::vector<pb::Command> refreshes);

pb::Reply reply_with(pb::Outcome outcome);

// Hands back a command that certainly took no effect, so that it may be sent elsewhere.
pb::Reply reply_unstarted(pb::Command command);

// How long a message that could not be read waits, so that those behind it are delivered meanwhile.
constexpr Seconds pause_after_failed_read{5};

// Makes `command` undo this message's lease too, and leave it hidden for `pause`.
void add_give_back(pb::Command& command, const pb::Message& leased, Seconds pause = {});

// The command that undoes every lease in a partition's reply, if it has any.
std::optional<pb::Command> give_back_of(ShardId shard, PartitionId partition, const pb::Reply& reply);

// Zero unless the command is a Receive or Watch that may park.
inline Millis wait_of(const pb::Command& command) {
  return Millis{command.has_watch() ? command.watch().wait_millis() : command.receive().wait_millis()};
}

// The id by which a command that may park can be withdrawn.
inline std::optional<std::uint64_t> parking_id(const pb::Command& command) {
  if (wait_of(command) == Millis{0}) return std::nullopt;
  return command.has_watch() ? command.watch().poll() : command.receive().poll();
}

}  // namespace sluice
