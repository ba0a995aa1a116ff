#pragma once

#include <cstdint>
#include <deque>

#include "async/task.h"
#include "broker/broker.h"
#include "schema/stored/move_task.pb.h"

namespace sluice {

// One move task's pass over its source: the partitions in turn, each oldest first. It handles no more messages than
// were ready at the start, so messages that are dead-lettered again cannot keep it running.
class RedrivePass {
 public:
  RedrivePass(Broker& broker, pb::MoveTask task);

  [[nodiscard]] const pb::MoveTask& task() const { return task_; }

  // Moves a few messages, and may finish the task. Returns the pause that keeps the task to its rate. It can be called
  // again after a Refusal.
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
  std::deque<Cursor> cursors_;  // One for each partition that has more messages.
  std::uint64_t left_behind_ = 0;
  std::uint64_t passed_over_ = 0;  // A subscription takes back only its own dead letters.
  pb::MoveTask::Failure reason_left_behind_ = pb::MoveTask::NONE;
};

}  // namespace sluice
