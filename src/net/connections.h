#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <list>
#include <optional>
#include <unordered_set>
#include <utility>

#include "runtime/event_loop.h"

namespace sluice::http {

class Socket;
class Tls;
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

  // Declares the memory that it now holds for its client. That may shed any connection of the loop, this one included.
  void hold(std::size_t bytes);

  // Its client has finished something, so it is now the last to be shed.
  void note_progress();

  // Memory is short. Frees what it holds and returns true, or hurries along what cannot be dropped.
  virtual bool shed() = 0;

 private:
  void set_charge(std::size_t bytes);

  Connections& group_;
  std::size_t charge_ = 0;
  std::list<Connection*>::iterator place_;  // Among the group's holders, while it is charged.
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

  // Of all listeners together, since they draw on one limit of open files.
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

}  // namespace sluice::http
