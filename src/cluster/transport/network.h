#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "async/loop.h"
#include "async/task.h"

namespace sluice::cluster {

// One end of a connection between nodes, on one loop. One read and one write may be pending at once. Each completion
// is called once, never inside the call, and must keep the stream alive.
class Stream {
 public:
  // `failure` is empty on success.
  using Completion = absl::AnyInvocable<void(std::string_view failure, std::size_t count)>;

  virtual ~Stream() = default;

  virtual void read_some(std::span<char> room, Completion done) = 0;
  virtual void write_some(std::string_view bytes, Completion done) = 0;

  // Fails whatever is pending.
  virtual void close() = 0;

  // As those of net::Socket.
  [[nodiscard]] virtual bool is_open() const = 0;
  [[nodiscard]] virtual std::size_t unsent_bytes() const = 0;
  [[nodiscard]] virtual std::size_t lost_bytes() const = 0;
  [[nodiscard]] virtual std::string session_secret() const = 0;
};

struct PeerService;

// How a node reaches the others and is reached: TCP, or a simulation.
class Network {
 public:
  virtual ~Network() = default;

  // Where the other nodes reach this one.
  [[nodiscard]] virtual std::string address() const = 0;

  // Call it on `loop`. The first write makes the connection, and must end before the first read.
  virtual std::unique_ptr<Stream> dial(Loop& loop, const std::string& address) = 0;

  // Starts a PeerSession for each caller. `service` must outlive stop_listening().
  virtual void listen(const PeerService& service) = 0;

  // Says goodbye to each caller, and completes once every session is gone.
  virtual Task<> stop_listening() = 0;
};

}  // namespace sluice::cluster
