#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <optional>
#include <unordered_set>
#include <utility>

#include "runtime/event_loop.h"

namespace sluice::http {

struct Socket;
class Connections;

// A client of any protocol. It counts as open for as long as it lives.
class Connection {
 public:
  explicit Connection(Connections& group);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection();

  // The server is stopping: finish and close soon. It must outlive this call.
  virtual void stop() = 0;

 protected:
  [[nodiscard]] EventLoop& loop() const;
  [[nodiscard]] bool stopping() const;

 private:
  Connections& group_;
};

// Starts a Connection, which keeps itself alive. Called on the group's loop.
using Opener = std::function<void(Connections& group, Socket socket)>;

// The connections that one loop serves for one listener. Every call is safe from any thread.
class Connections {
 public:
  Connections(EventLoop& loop, Opener open) : loop_(loop), open_(std::move(open)) {}

  // Takes over an accepted socket.
  void adopt(int descriptor, bool ipv6);

  // Of all listeners together, since they draw on one limit of open files.
  static std::size_t total();

  // Call it after the last adopt(). The future is ready when no connection is left.
  std::future<void> stop();

 private:
  friend class Connection;

  EventLoop& loop_;
  Opener open_;
  std::unordered_set<Connection*> members_;
  std::optional<std::promise<void>> stopped_;  // Present once stopping.
};

inline EventLoop& Connection::loop() const { return group_.loop_; }
inline bool Connection::stopping() const { return group_.stopped_.has_value(); }

}  // namespace sluice::http
