#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <list>
#include <optional>
#include <unordered_set>
#include <utility>

#include "async/event_loop.h"

namespace sluice::net {

class Socket;
class Tls;
class Connections;

// The base class for client connections of every protocol. It counts as open until it is destroyed.
class Connection {
 public:
  explicit Connection(Connections& group);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection();

  // Asks it to finish and close soon, as the server is stopping. It must not destroy itself during this call.
  virtual void stop() = 0;

 protected:
  [[nodiscard]] EventLoop& loop() const;
  [[nodiscard]] bool stopping() const;

  // Reports its current buffer memory. If over budget, this calls shed() on the loop's connections, perhaps this one.
  void hold(std::size_t bytes);

  // Call it when a request or response completes. Makes this connection the last candidate for shed().
  void note_progress();

  // Called when memory is over budget. Returns true if it frees its buffers, or false if it can only finish early.
  virtual bool shed() = 0;

 private:
  void set_charge(std::size_t bytes);

  Connections& group_;
  std::size_t charge_ = 0;
  std::list<Connection*>::iterator place_;  // Its position in group_.holders_, while charge_ is not 0.
};

// Starts a Connection, which keeps itself alive. Called on the group's loop.
using Opener = std::function<void(Connections& group, Socket socket)>;

// The connections that one loop serves for one listener. Every call is safe from any thread.
class Connections {
 public:
  Connections(EventLoop& loop, Opener open, const Tls* tls, std::size_t buffer_bytes_max)
      : loop_(loop), open_(std::move(open)), tls_(tls), charges_max_(buffer_bytes_max) {}

  // Takes over an accepted socket.
  void adopt(int descriptor, bool ipv6);

  // Open connections on all listeners, which share the process's open-file limit.
  static std::size_t total();

  // Call it after the last adopt(). The future is ready when no connection is left.
  std::future<void> stop();

 private:
  friend class Connection;

  EventLoop& loop_;
  Opener open_;
  const Tls* tls_;
  std::size_t charges_max_;
  std::size_t charges_ = 0;
  std::list<Connection*> holders_;  // Longest without progress first.
  std::unordered_set<Connection*> members_;
  std::optional<std::promise<void>> stopped_;  // Present once stopping.
};

inline EventLoop& Connection::loop() const { return group_.loop_; }
inline bool Connection::stopping() const { return group_.stopped_.has_value(); }

}  // namespace sluice::net
