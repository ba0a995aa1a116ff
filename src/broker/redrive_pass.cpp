#include "broker/redrive_pass.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/topics.h"

namespace sluice {
namespace {

constexpr std::uint32_t step_messages_max = 32;  // Their bodies are in memory together.
constexpr std::uint32_t steps_per_second = 10;
constexpr std::chrono::hours move_task_duration_max{36};

std::uint64_t step_size(std::uint32_t per_second_max) {
  return per_second_max == 0 ? step_messages_max : std::clamp(per_second_max / steps_per_second, 1U, step_messages_max);
}

}  // namespace

RedrivePass::RedrivePass(Broker& broker, pb::MoveTask task) : broker_(broker), task_(std::move(task)) {
  const QueuePtr source = broker_.catalog().find(task_.source());
  for (std::uint32_t index = 0; source && index < source->partitions(); ++index) cursors_.push_back({index});
}

Task<Millis> RedrivePass::step(Instant now) {
  QueuePtr source = broker_.catalog().find(task_.source());
  const bool destination_gone = !task_.destination().empty() && !broker_.catalog().find(task_.destination());
  std::uint64_t moved = 0;
  if (!source || destination_gone) {
    finish(pb::MoveTask::QUEUE_DELETED);
  } else if (now >= from_millis(task_.started_at()) + move_task_duration_max) {
    finish(pb::MoveTask::TIMED_OUT);
  } else {
    if (remaining() > 0) moved = co_await move_next(std::move(source));
    task_.set_moved(task_.moved() + moved);
    if (remaining() == 0 || cursors_.empty()) finish(reason_left_behind_);
  }
  const std::uint32_t rate = task_.per_second_max();
  co_return Millis(rate == 0 ? 0 : (moved * 1000 + rate - 1) / rate);
}

Task<std::uint64_t> RedrivePass::move_next(QueuePtr source) {
  const Cursor cursor = cursors_.front();
  pb::Peek peek;
  select_channels(peek, task_.selector());
  peek.set_state(pb::Peek::READY);
  peek.set_after(cursor.after);
  peek.set_limit(static_cast<std::uint32_t>(std::min(step_size(task_.per_second_max()), remaining())));
  AnswerRoom room(broker_.memory().buffers);
  Peeked page = co_await broker_.peek(source, cursor.partition, peek, &room);
  peek.set_limit(static_cast<std::uint32_t>(page.messages.size()));
  const auto is_foreign = [&](const Delivery& message) { return origin_name(message.body) != task_.destination(); };
  const std::uint64_t foreign = has_topic_mark(task_.destination()) ? std::erase_if(page.messages, is_foreign) : 0;

  pb::Redrive redrive;
  for (const Delivery& message : page.messages) {
    pb::Redrive::Entry& entry = *redrive.add_entries();
    entry.set_sequence(sequence_of(message.local_id));
    entry.set_queue_name(task_.destination().empty() ? origin_name(message.body) : task_.destination());
  }
  std::vector<Outcome> outcomes = co_await broker_.redrive(source, cursor.partition, redrive);

  // If a target queue was deleted during the move, its messages came back here. Do not count them as moved.
  const auto nowhere_to_go = [&](const auto& entry) { return !broker_.catalog().find(entry.queue_name()); };
  if (std::ranges::any_of(redrive.entries(), nowhere_to_go)) {
    const Peeked still_here = co_await broker_.peek(source, cursor.partition, peek);
    for (std::size_t at = 0; at < outcomes.size(); ++at) {
      const bool returned = std::ranges::count(still_here.messages, page.messages[at].local_id, &Delivery::local_id);
      if (returned && outcomes[at] == pb::OK) outcomes[at] = pb::NO_SUCH_QUEUE;
    }
  }

  for (std::size_t at = 0; at < outcomes.size(); ++at) {
    if (outcomes[at] != pb::NO_SUCH_QUEUE) continue;
    const bool addressed = !task_.destination().empty() || !origin_name(page.messages[at].body).empty();
    leave_behind(addressed ? pb::MoveTask::QUEUE_DELETED : pb::MoveTask::UNKNOWN_ORIGIN);
  }
  passed_over_ += foreign;
  cursors_.pop_front();
  if (page.after != 0) cursors_.push_back({cursor.partition, page.after});
  co_return std::ranges::count(outcomes, pb::OK);
}

std::uint64_t RedrivePass::remaining() const {
  return task_.to_move() - std::min(task_.to_move(), task_.moved() + left_behind_ + passed_over_);
}

// The task fails only at its end, so that one message with nowhere to go does not hold back the rest.
void RedrivePass::leave_behind(pb::MoveTask::Failure reason) {
  if (left_behind_++ == 0) reason_left_behind_ = reason;
}

void RedrivePass::finish(pb::MoveTask::Failure failure) {
  task_.set_status(failure == pb::MoveTask::NONE ? pb::MoveTask::COMPLETED : pb::MoveTask::FAILED);
  task_.set_failure(failure);
  task_.set_to_move(task_.to_move() - passed_over_);
}

}  // namespace sluice
