#include "broker/move_tasks.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "async/await.h"
#include "base/check.h"
#include "broker/redrive_pass.h"
#include "model/format_gate.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

constexpr std::string_view move_key_prefix = "move/";
constexpr std::chrono::days finished_task_lifetime{14};
constexpr Millis pause_after_refusal{1000};

std::string move_keys_of(QueueId source) { return fmt::format("{}{}/", move_key_prefix, source); }

std::string move_key(const pb::MoveTask& task) {
  return fmt::format("{}{:020}", move_keys_of(task.source()), task.number());
}

bool is_active(const pb::MoveTask& task) {
  return task.status() == pb::MoveTask::RUNNING || task.status() == pb::MoveTask::CANCELLING;
}

pb::MoveTask parse_move_task(const std::string& bytes) {
  pb::MoveTask task;
  require(task.ParseFromString(bytes));
  return task;
}

// Each queue's tasks come oldest first.
std::vector<pb::MoveTask> read_move_tasks(const Catalog& catalog, std::string_view key_prefix, Instant now) {
  std::vector<pb::MoveTask> tasks;
  for (const pb::Record& record : catalog.records(key_prefix, now)) tasks.push_back(parse_move_task(record.value()));
  return tasks;
}

bool is_cancelling(const Catalog& catalog, const std::string& key, Instant now) {
  const auto record = catalog.record(key, now);
  return record && parse_move_task(*record).status() == pb::MoveTask::CANCELLING;
}

void put_move_task(CatalogEdit& edit, const pb::MoveTask& task) {
  const Instant expiry = is_active(task) ? never : edit.now() + finished_task_lifetime;
  edit.put_record(move_key(task), serialize(task), expiry);
}

MoveTasks::Start add_move_task(CatalogEdit& edit, pb::MoveTask task) {
  const auto earlier = read_move_tasks(edit.catalog(), move_keys_of(task.source()), edit.now());
  if (std::ranges::any_of(earlier, is_active)) return MoveTasks::Start::already_active;
  const auto all = read_move_tasks(edit.catalog(), move_key_prefix, edit.now());
  if (std::cmp_greater_equal(std::ranges::count_if(all, is_active), move_tasks_active_max)) {
    return MoveTasks::Start::too_many_active;
  }
  if (earlier.size() >= move_tasks_kept_max) edit.erase_record(move_key(earlier.front()));
  task.set_number(earlier.empty() ? 1 : earlier.back().number() + 1);
  task.set_started_at(to_millis(edit.now()));
  put_move_task(edit, task);
  return MoveTasks::Start::started;
}

// A request to cancel may have come during the step, and must not be overwritten.
Task<> save_progress(Broker& broker, const pb::MoveTask& task) {
  return broker.change_catalog([&task](CatalogEdit& edit) {
    pb::MoveTask saved = task;
    if (is_cancelling(edit.catalog(), move_key(task), edit.now())) saved.set_status(pb::MoveTask::CANCELLED);
    put_move_task(edit, saved);
  });
}

}  // namespace

Task<MoveTasks::Start> MoveTasks::start(QueuePtr source, pb::MoveTask task) {
  if (task.has_selector())
    require_format_level(broker_.catalog().format_level(), on_call_level, "A redrive of some channels");
  const pb::Counts counts = co_await broker_.count(source, task.selector());
  task.set_source(source->id());
  task.set_to_move(counts.ready());
  Start result = Start::started;
  CatalogEditor add = [&](CatalogEdit& edit) { result = add_move_task(edit, task); };
  co_await broker_.change_catalog(std::move(add));
  wake();
  co_return result;
}

Task<std::optional<pb::MoveTask>> MoveTasks::cancel(QueueId source, std::string id) {
  std::optional<pb::MoveTask> before;
  CatalogEditor mark = [&](CatalogEdit& edit) {
    auto tasks = read_move_tasks(edit.catalog(), move_keys_of(source), edit.now());
    const auto found = std::ranges::find(tasks, id, &pb::MoveTask::id);
    if (found == tasks.end()) return;
    before = *found;
    if (found->status() != pb::MoveTask::RUNNING) return;
    found->set_status(pb::MoveTask::CANCELLING);
    put_move_task(edit, *found);
  };
  co_await broker_.change_catalog(std::move(mark));
  wake();
  co_return before;
}

std::vector<pb::MoveTask> MoveTasks::list(QueueId source) const {
  auto tasks = read_move_tasks(broker_.catalog(), move_keys_of(source), loop_.now());
  std::ranges::reverse(tasks);
  return tasks;
}

Task<> MoveTasks::stop() {
  stopped_ = true;
  if (running_.empty()) co_return;
  Pending<bool> idle;
  when_idle_.emplace_back([resolve = idle.resolver()] { resolve(true); });
  for (auto& [key, stopping] : running_) stopping.cancel(Cancellation::Reason::stopping);
  co_await idle;
}

void MoveTasks::resume() {
  stopped_ = false;
  wake();
}

void MoveTasks::wake() {
  loop_.post([this] {
    if (stopped_) return;
    for (pb::MoveTask& task : read_move_tasks(broker_.catalog(), move_key_prefix, loop_.now())) {
      std::string key = move_key(task);
      if (is_active(task) && running_.try_emplace(key).second) spawn(run(std::move(key), std::move(task)));
    }
  });
}

Task<> MoveTasks::run(std::string key, pb::MoveTask task) {
  Cancellation& stopping = running_.at(key);
  RedrivePass pass(broker_, std::move(task));
  while (!stopping.cancelled()) {
    Instant next_step = loop_.now();
    try {
      if (is_active(pass.task()) && !is_cancelling(broker_.catalog(), key, loop_.now())) {
        next_step += co_await pass.step(loop_.now());
      }
      co_await save_progress(broker_, pass.task());
      const auto saved = broker_.catalog().record(key, loop_.now());
      if (!saved || !is_active(parse_move_task(*saved))) break;
    } catch (const Refusal&) {
      next_step += pause_after_refusal;
    }
    co_await sleep_for(std::max(next_step - loop_.now(), Millis{0}), stopping);
  }
  running_.erase(key);
  if (!running_.empty()) co_return;
  for (Job& waiter : std::exchange(when_idle_, {})) waiter();
}

}  // namespace sluice
