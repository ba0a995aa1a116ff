#pragma once

#include <cstddef>
#include <string_view>

#include "async/cancellation.h"
#include "async/task.h"
#include "net/capacity.h"

namespace sluice::net {

constexpr std::string_view no_room_message = "The server is short of memory for requests in transit. Try again.";

// The memory reserved for one connection's requests, from before they are read until they are answered.
class RequestRoom {
 public:
  // What requests of this size need in all. 0 if they are small enough to be part of what a connection costs.
  static std::size_t cost_of(std::size_t request_bytes);

  explicit RequestRoom(Capacity& capacity)
      : capacity_(capacity), in_buffers_(capacity.memory().buffers), in_requests_(capacity.requests_) {}

  [[nodiscard]] std::size_t bytes() const { return in_buffers_.bytes(); }

  // Changes nothing, and returns false, if it would have to grow and there is no room.
  [[nodiscard]] bool try_resize(std::size_t bytes);
  void clear();

  // Waits in line for the room. It holds none meanwhile, so that waiters cannot block each other. Returns false if
  // cancelled, or after twenty seconds.
  Task<bool> wait_for(std::size_t bytes, Cancellation& cancellation);

  // A count that moves while anyone waits for memory that requests hold.
  [[nodiscard]] std::uint64_t shortages() const;

 private:
  bool try_grow(std::size_t bytes);

  Capacity& capacity_;
  MemoryCharge in_buffers_;
  MemoryCharge in_requests_;
};

}  // namespace sluice::net
