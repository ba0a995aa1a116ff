#pragma once

#include <cstdint>

#include "base/memory_budget.h"

namespace sluice {

// The memory reserved for one answer, message by message, before each is leased or read. It covers every copy that is
// made until the answer's text is ready. A call lends it to its shard, so one thread uses it at a time.
class AnswerRoom {
 public:
  struct Contents {
    std::uint64_t bytes = 0;
    std::uint64_t largest = 0;
    std::uint64_t escapes = 0;
  };

  explicit AnswerRoom(MemoryAccount& buffers) : charge_(buffers) {}

  // Returns false if there is no room for this message. `escape_bytes` is what it gains as text, once that is known.
  [[nodiscard]] bool add(std::uint64_t stored_bytes, std::uint64_t escape_bytes = 0);

  // Forgets the messages added since `earlier`, but keeps their room, so that they can be added again more exactly.
  [[nodiscard]] const Contents& contents() const { return contents_; }
  void rewind(const Contents& earlier) { contents_ = earlier; }

  // Whether the first message that was last refused would still be. Call it while waiting: it reports the shortage.
  [[nodiscard]] bool still_short() const;

  // About how many bytes of messages would fit now.
  [[nodiscard]] std::uint64_t spare_bytes() const;

  void clear();

 private:
  MemoryCharge charge_;
  Contents contents_;
  std::uint64_t refused_bytes_ = 0;
};

}  // namespace sluice
