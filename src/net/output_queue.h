#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/undo.h"

namespace sluice::net {

// The output of a connection that has many answers under way, and how to undo each of them.
class OutputQueue {
 public:
  // Adds an answer of this size, for the caller to fill in at once.
  char* extend(std::size_t bytes, Undo undo = nullptr);

  // The bytes to write next, which stay in place until consume(). Call it only if size() is not 0.
  std::string_view begin_write();
  template <class Socket>
  void consume(std::size_t count, const Socket& socket) {
    if (advance(count) && socket.is_open()) forget_sent(socket.unsent_bytes());
  }

  // Drops all output, and undoes each answer that is not wholly written, or ends within the last `lost_bytes` that
  // were. Call it while no write is pending.
  void abandon(std::size_t lost_bytes, const std::shared_ptr<void>& connection);

  [[nodiscard]] std::size_t size() const { return added_ - written_; }
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  // Returns whether it is time to find out which answers have left.
  bool advance(std::size_t count);
  void forget_sent(std::size_t unsent);

  std::deque<std::string> chunks_;  // Not one string, which would double in size and be freed only at its end.
  std::size_t chunk_bytes_ = 0;
  std::size_t front_written_ = 0;
  bool front_sealed_ = false;
  std::uint64_t added_ = 0;
  std::uint64_t written_ = 0;
  std::vector<std::pair<std::uint64_t, Undo>> undos_;  // With where each answer ends.
};

}  // namespace sluice::net
