#pragma once

#include <cstdint>
#include <deque>

#include "base/task.h"
#include "broker/broker.h"
#include "schema/move_task.pb.h"

namespace sluice {

// One move task's pass over its source: each partition oldest first, and the partitions in turn. It meets no more
// messages than were ready at the start, so those that fail again and come back cannot keep it going.
class Drain {
 public:
  Drain(Broker& broker, pb::MoveTask task);

  [[nodiscard]] const pb::MoveTask& task() const { return task_; }

  // Moves a few messages, and may finish the task. Gives the time that they are worth at the task's rate.
  // After a Refusal it can be called again.
  Task<Millis> step(Instant now);

 private:
  struct Cursor {
    std::uint32_t partition = 0;
    Sequence after = 0;
  };

  Task<std::uint64_t> move_next(QueuePtr source);
  [[nodiscard]] std::uint64_t remaining() const;
  void leave_behind(pb::MoveTask::Failure reason);
  void finish(pb::MoveTask::Failure failure);

  Broker& broker_;
  pb::MoveTask task_;
  std::deque<Cursor> cursors_;  // Of the partitions that have more.
  std::uint64_t left_behind_ = 0;
  pb::MoveTask::Failure reason_left_behind_ = pb::MoveTask::NONE;
};

}  // namespace sluice
