#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "base/loop.h"
#include "base/task.h"
#include "broker/broker.h"
#include "schema/move_task.pb.h"

namespace sluice {

constexpr std::size_t move_tasks_active_max = 100;
constexpr std::size_t move_tasks_kept_max = 10;  // For each queue.

// Moves a queue's messages to other queues in the background. The catalog holds each task's whole state, so tasks go
// on after a restart. Any loop may call start, cancel and list.
class MoveTasks {
 public:
  enum class Start { started, already_active, too_many_active };
  enum class Begin { running, stopped };

  // All tasks run on `loop`. While stopped it still records tasks, for another node to run.
  MoveTasks(Broker& broker, Loop& loop, Begin begin = Begin::running);
  MoveTasks(const MoveTasks&) = delete;
  MoveTasks& operator=(const MoveTasks&) = delete;

  // The caller fills in the id, the destination and the rate.
  Task<Start> start(QueuePtr source, pb::MoveTask task);

  // Gives the task as it was just before, or nothing if it is unknown. Only a running task changes.
  Task<std::optional<pb::MoveTask>> cancel(QueueId source, std::string id);

  // Newest first.
  [[nodiscard]] std::vector<pb::MoveTask> list(QueueId source) const;

  // On the tasks' loop. Stop before the broker does.
  Task<> stop();
  void resume();

  // Looks for unfinished tasks that are not running.
  void wake();

 private:
  Task<> run(std::string key, pb::MoveTask task);

  Broker& broker_;
  Loop& loop_;
  std::map<std::string, Cancellation> running_;  // By the key of the task's record.
  std::vector<Job> when_idle_;
  bool stopped_;
};

}  // namespace sluice
