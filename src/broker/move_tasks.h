#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "async/cancellation.h"
#include "async/loop.h"
#include "async/task.h"
#include "broker/broker.h"
#include "schema/stored/move_task.pb.h"

namespace sluice {

constexpr std::size_t move_tasks_active_max = 100;
constexpr std::size_t move_tasks_kept_max = 10;  // For each queue.

// Moves a queue's messages to other queues in the background. The catalog holds each task's whole state, so tasks go
// on after a restart. Any loop may call start, cancel and list.
class MoveTasks {
 public:
  enum class Start { started, already_active, too_many_active };
  // All tasks run on `loop`. While stopped it still records tasks, for another node to run.
  MoveTasks(Broker& broker, Loop& loop) : broker_(broker), loop_(loop) {}
  MoveTasks(const MoveTasks&) = delete;
  MoveTasks& operator=(const MoveTasks&) = delete;

  // The caller fills in the id, the destination, the rate and the selector.
  Task<Start> start(QueuePtr source, pb::MoveTask task);

  // Returns the task as it was before the call, or nullopt if it is unknown. Only a running task is changed.
  Task<std::optional<pb::MoveTask>> cancel(QueueId source, std::string id);

  // Newest first.
  [[nodiscard]] std::vector<pb::MoveTask> list(QueueId source) const;

  // Call these on the tasks' loop. Stop before the broker stops.
  Task<> stop();
  void resume();

  // Starts any unfinished task that is not running.
  void wake();

 private:
  Task<> run(std::string key, pb::MoveTask task);

  Broker& broker_;
  Loop& loop_;
  std::map<std::string, Cancellation> running_;  // By the key of the task's record.
  std::vector<Job> when_idle_;
  bool stopped_ = true;
};

}  // namespace sluice
