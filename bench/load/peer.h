#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "bench/load/plan.h"

// A Peer is a kind of server under test. On any error, everything here throws std::runtime_error with one line.

namespace sluice::bench {

enum class Operation { send, receive, remove };
constexpr std::array<std::string_view, 3> operation_names = {"send", "receive", "delete"};

struct Reply {
  std::size_t messages = 0;  // How many were sent, received or deleted.
  bool closes_connection = false;
};

// One connection's side of a protocol, without the I/O. Each request is one round trip, and its bytes stay valid
// until the next.
class Conversation {
 public:
  virtual ~Conversation() = default;

  // A request is empty if the step needs none, as when a topic has already delivered this round's messages.
  virtual std::string_view send_batch() = 0;
  virtual std::string_view receive(std::size_t messages_max) = 0;
  virtual std::string_view delete_received() = 0;

  // How many messages the last step accounts for, if its request was empty.
  [[nodiscard]] virtual std::size_t handled_without_request(std::size_t asked) const { return asked; }

  // Takes the next bytes of the reply to the last request, an `operation`. Returns nullopt until it is complete.
  virtual std::optional<Reply> read(Operation operation, std::string_view bytes) = 0;
};

// Opening one creates the plan's queue if missing. The plan must outlive it, and it must outlive its conversations.
class Peer {
 public:
  virtual ~Peer() = default;

  virtual std::unique_ptr<Conversation> converse(std::size_t connection) = 0;
  virtual void delete_queue() = 0;
};

std::unique_ptr<Peer> open_sqs_peer(const Plan& plan);
std::unique_ptr<Peer> open_redis_peer(const Plan& plan);
std::unique_ptr<Peer> open_beanstalk_peer(const Plan& plan);
std::unique_ptr<Peer> open_amqp_peer(const Plan& plan);

}  // namespace sluice::bench
