#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "engine/index/channel.h"

namespace sluice {

// The changes of a FIFO queue's delay that have not yet reached every delayed message.
class Redelays {
 public:
  struct Change {
    Seconds delay;
    Instant at;
    Sequence through = 0;  // The last message sent before it.
  };

  [[nodiscard]] bool empty() const { return changes_.empty(); }

  void add(const Change& change) {
    changes_.push_back(change);
    if (walking_ == 0) walking_ = 1;
  }

  // When the message's delay or lease really ends. The answer is the same if the changes have reached it already.
  [[nodiscard]] Instant hidden_until(Sequence sequence, const Message& message) const {
    Instant until = message.hidden_until;
    if (message.ready() || message.receives != 0) return until;
    for (const Change& change : changes_) {
      if (sequence <= change.through && until > change.at) until = message.retained_from + change.delay;
    }
    return until;
  }

  // Forgets the changes that the walk has brought to every message. The next walk is for those that came meanwhile.
  void reach_end() {
    changes_.erase(changes_.begin(), changes_.begin() + walking_);
    walking_ = std::ssize(changes_);
    last_visited = {};
  }

  std::pair<Instant, Sequence> last_visited;

 private:
  std::vector<Change> changes_;
  std::ptrdiff_t walking_ = 0;
};

}  // namespace sluice
