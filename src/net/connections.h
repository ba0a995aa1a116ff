#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <unordered_set>
#include <utility>

#include "async/event_loop.h"
#include "net/capacity.h"
#include "net/request_room.h"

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
  [[nodiscard]] MemoryBudget& memory() const;

  // Reports its current memory. Whatever the request room does not cover of `input_bytes`, and a small output, is
  // charged to MemoryBudget::connections. A large output is charged to the buffers.
  void hold(std::size_t input_bytes, std::size_t output_bytes);

  // For an output that nothing has reserved room for.
  [[nodiscard]] bool try_hold_output(std::size_t bytes);

  // Whether connections use more than this many eighths of their memory.
  [[nodiscard]] bool crowded(std::uint64_t eighths) const;

  [[nodiscard]] RequestRoom& request_room() { return request_room_; }

  // Call these as bytes move. A client that holds room and hardly moves any is stalled.
  void note_input(std::size_t bytes);
  void note_output(std::size_t bytes);

  // Called, perhaps repeatedly, while the client is stalled and another is waiting for the memory that it holds.
  virtual void shed_input() {}
  virtual void shed_output() {}

  // Has shed_output() called in the last second before `when` too, if the client is stalled then.
  void shed_stalled_output_before(Instant when) { output_due_ = when; }

 private:
  // One direction's progress, while it holds room.
  struct Pace {
    void follow(std::size_t held_now, const Loop& loop);
    void note(std::size_t bytes, const Loop& loop);
    [[nodiscard]] bool stalled_since(Instant when) const { return held != 0 && moved_at <= when; }

    std::size_t held = 0;
    std::size_t moved = 0;  // Since moved_at.
    Instant moved_at;
    std::uint64_t shortages = 0;  // At the last check.
  };

  void watch_pace();
  void check_pace();

  Connections& group_;
  std::unique_ptr<ConnectionSlot> slot_;
  RequestRoom request_room_;
  MemoryCharge output_charge_;
  Pace input_pace_;
  Pace output_pace_;
  Instant output_due_ = never;
  std::optional<Loop::Timer> pace_timer_;
};

// Starts a Connection, which keeps itself alive. Called on the group's loop.
using Opener = std::function<void(Connections& group, Socket socket)>;

// The connections that one loop serves for one listener. Every call is safe from any thread.
class Connections {
 public:
  Connections(EventLoop& loop, Opener open, const Tls* tls, Capacity& capacity)
      : loop_(loop), open_(std::move(open)), tls_(tls), capacity_(capacity) {}

  void adopt(FileDescriptor accepted);

  // Call it after the last adopt(). The future is ready when no connection is left.
  std::future<void> stop();

 private:
  friend class Connection;

  EventLoop& loop_;
  Opener open_;
  const Tls* tls_;
  Capacity& capacity_;
  std::unique_ptr<ConnectionSlot> opening_;  // For the Connection that open_ is making.
  std::unordered_set<Connection*> members_;
  std::optional<std::promise<void>> stopped_;  // Present once stopping.
};

inline EventLoop& Connection::loop() const { return group_.loop_; }
inline bool Connection::stopping() const { return group_.stopped_.has_value(); }
inline MemoryBudget& Connection::memory() const { return group_.capacity_.memory(); }

}  // namespace sluice::net
