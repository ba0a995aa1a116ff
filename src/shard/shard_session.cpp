#include "shard/shard_session.h"

#include <algorithm>

#include <fmt/format.h>

#include "shard/shard_clock.h"
#include "store/facts.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// Past this, the disk is not keeping up, and sends are turned away rather than held in memory.
constexpr std::size_t unwritten_bytes_max = 64 << 20;

// Past this many commands waiting for the cleaner to make room, more are turned away.
constexpr std::size_t waiting_for_room_max = 10'000;

constexpr Millis pause_between_probes{500};

constexpr Millis footprint_check_interval{10};

constexpr Seconds pause_between_logged_drops{60};

std::size_t cache_bytes_of(const Platform& platform) {
  return std::min(platform.limits.cache_bytes, platform.memory->cache.limit());
}

bool brings_messages(const pb::Command& command) { return command.has_send() || command.has_import(); }

// A peek changes nothing, so it can be cut short afterwards, before any body is read.
void cut_peek_to_fit(Answer& answer, AnswerRoom& room) {
  int kept = 0;
  while (kept < answer.reply.messages_size() && room.add(answer.bodies[kept].bytes)) ++kept;
  if (kept == answer.reply.messages_size()) return;
  answer.reply.set_short_of_room(true);
  answer.reply.set_peek_after(answer.reply.messages(kept).sequence() - 1);
  answer.reply.mutable_messages()->DeleteSubrange(kept, answer.reply.messages_size() - kept);
  answer.bodies.resize(kept);
}

}  // namespace

ShardSession::ShardSession(const ShardHome& home, Job on_gone)
    : SessionScope(home.id, home.loop),
      home_(home),
      on_gone_(std::move(on_gone)),
      directory_(home.host.catalog()),
      commit_(
          {.session = *this,
           .log = home.log,
           .writers = *home.platform.writers,
           .engine = engine_,
           .limits = {home.platform.limits.segment_bytes_max,
                      cache_bytes_of(home.platform) / home.host.catalog().shard_count(), home.platform.limits.no_aio},
           .on_committed = [this] { on_committed(); },
           .on_failure = [this](const std::string& cause) { fail(cause); }},
          home.host.draw()),
      engine_(commit_, directory_, *home.platform.memory, home.host.draw()) {}

// Freeing a large index takes long, and other shards share this loop.
ShardSession::~ShardSession() {
  home_.platform.writers->post(
      [&loop = loop_, partitions = engine_.abandon_partitions(), on_gone = std::move(on_gone_)]() mutable {
        partitions.clear();
        loop.post(std::move(on_gone));
      });
}

void ShardSession::recover(bool after_failure) {
  const LogState recovered = home_.log.recover([&](SegmentId segment, std::string_view facts) {
    google::protobuf::Arena arena;
    const pb::Facts& parsed = parse_facts(facts, arena);
    engine_.replay(parsed, segment);
    clock_lead_ = Millis{parsed.clock_lead()};
  });
  commit_.resume(recovered, after_failure);
  logged_time_ = recovered.time;

  // A stale catalog would make newer queues look deleted. Refuse to start rather than drop their messages.
  const auto& partitions = engine_.state().partitions;
  if (!partitions.empty() && queue_of(partitions.rbegin()->first) >= home_.host.catalog().next_queue_id()) {
    throw StoreDamaged(fmt::format(
        "shard {} holds queues that the catalog does not know: the catalog is missing or out of date", shard_));
  }
}

void ShardSession::start(std::function<void()> on_failure) {
  on_failure_ = std::move(on_failure);
  set_clock();
  engine_.start(now());
  history_.emplace(*this, engine_, memory_.history, memory_.history.limit() / home_.host.catalog().shard_count());
  // The failed write may have reached the disk. Nothing has been leased since, so these match no other delivery.
  for (; !home_.give_backs.empty(); home_.give_backs.pop_back()) engine_.execute(home_.give_backs.back());
  cleaner_.poke();
  follow_up();
}

void ShardSession::set_clock() {
  const Instant wall = loop_.now();
  const State& state = engine_.state();
  const bool holds_messages =
      state.moves.leaving_count() > 0 ||
      std::ranges::any_of(state.partitions, [](const auto& entry) { return !entry.second->messages().empty(); });
  const std::optional<Millis> downtime = credible_downtime(wall, logged_time_, clock_lead_);
  const bool leapt = !downtime && wall > logged_time_;
  clock_lead_ = leapt && !holds_messages ? Millis{0} : logged_time_ + downtime.value_or(Millis{0}) - wall;
  if (!leapt || !holds_messages) return;
  log_warning(
      fmt::format("The clock is {} days past shard {}'s last write. It may be wrong, so that time does not count "
                  "toward retention, leases or delays",
                  std::chrono::floor<std::chrono::days>(wall - logged_time_).count(), shard_));
}

void ShardSession::run(absl::FunctionRef<void()> work) {
  if (ended_) return;
  engine_.advance(now(), steps_before_a_command);
  work();
  follow_up();
}

void ShardSession::submit(pb::Command&& command, ReplyHandler&& handler) {
  const bool overloaded = command.has_send() && commit_.unwritten_bytes() > unwritten_bytes_max;
  if (ended_ || !knows_queues_of(command)) return handler(reply_unstarted(std::move(command)));
  if (overloaded) return handler(reply_with(pb::UNAVAILABLE));
  if (command.has_send()) check_footprint();
  if (command.has_send() && memory_.writes.room() == 0) return handler(reply_with(pb::MEMORY_FULL));
  if (commit_.disk_budget().disk_full() && brings_messages(command)) return handler(reply_with(pb::STORE_FULL));
  if (must_wait_for_room() || !waiting_for_room_.empty()) {
    // A refresh is never sent again, so it is never turned away.
    const bool crowded = waiting_for_room_.size() >= waiting_for_room_max && !command.has_refresh();
    if (crowded) return handler(reply_with(pb::UNAVAILABLE));
    waiting_for_room_.emplace_back(std::move(command), std::move(handler));
    return;
  }
  run([&] { execute(std::move(command), std::move(handler)); });
}

bool ShardSession::must_wait_for_room() const {
  return commit_.disk_budget().only_for_cleaner() && cleaner_.making_room();
}

Task<> ShardSession::watch_for_room(std::shared_ptr<SessionScope> alive) {
  watching_for_room_ = true;
  while (!ended_ && commit_.disk_budget().disk_full()) {
    co_await alive->pause(pause_between_probes);
    commit_.probe_room();
  }
  watching_for_room_ = false;
}

// A queue newer than this node's catalog must not be taken for a deleted one.
bool ShardSession::knows_queues_of(const pb::Command& command) const {
  const auto known = [&](PartitionId partition) {
    return engine_.state().find(partition) || queue_of(partition) < home_.host.catalog().next_queue_id();
  };
  if (!command.has_import()) return known(command.partition());
  const auto& entries = command.import().entries();
  return std::all_of(entries.begin(), entries.end(), [&](const auto& entry) { return known(entry.partition()); });
}

void ShardSession::execute(pb::Command&& command, ReplyHandler&& handler) {
  if (command.has_withdraw()) {
    if (command.withdraw().found_nothing()) polls_.count_empty_receive(command.partition());
    polls_.withdraw(command.withdraw().poll());
    return handler({});
  }
  if (command.has_receive() || command.has_watch()) return polls_.poll(std::move(command), std::move(handler));
  if (command.has_history()) {
    Answer past;
    history_->read(command.partition(), command.history(), past.reply);
    return reply(command, std::move(past), std::move(handler));
  }
  if (command.has_import()) shift_times(*command.mutable_import(), clock_lead_);
  Answer answer = engine_.execute(command);
  if (command.has_peek() && handler.room()) cut_peek_to_fit(answer, *handler.room());
  if (brings_messages(command)) commit_.note_intake();
  if (answer.reply.outcome() == pb::NO_SUCH_QUEUE) polls_.refuse(command.partition(), pb::NO_SUCH_QUEUE);
  reply(command, std::move(answer), std::move(handler));
}

void ShardSession::follow_up() {
  while (!waiting_for_room_.empty() && !must_wait_for_room()) {
    auto [command, handler] = std::move(waiting_for_room_.front());
    waiting_for_room_.pop_front();
    execute(std::move(command), std::move(handler));
  }
  if (commit_.disk_budget().disk_full() && !watching_for_room_) spawn(watch_for_room(shared_from_this()));
  polls_.serve_awakened();
  move_sender_.poke();
  courier_.poke();
  if (const auto drop = engine_.take_last_drop()) log_drop(drop->first, drop->second);
  commit_.flush_soon();
  history_->poke();
  charge_memory();

  const Instant deadline = engine_.next_deadline();
  if (deadline == never || deadline - clock_lead_ >= timer_.first) return;
  loop_.cancel(timer_);
  timer_ = loop_.run_at(deadline - clock_lead_, [this] {
    timer_.first = never;
    engine_.advance(now());
    run([&] { cleaner_.poke(); });
  });
}

void ShardSession::charge_memory() {
  writes_charge_.set(commit_.unwritten_bytes());
  if (memory_.holds_logs) {
    // The cache only points into the log.
    log_charge_.set(std::max(commit_.log_bytes(), memory_of_log(engine_.state().shared.usage.live_bytes())));
  } else {
    cache_charge_.set(commit_.cached_bytes());
  }
}

void ShardSession::log_drop(PartitionId partition, Cause cause) {
  if (loop_.now() < drop_logged_at_ + pause_between_logged_drops) return;
  const QueuePtr subscription = home_.host.catalog().find(queue_of(partition));
  if (!subscription) return;
  drop_logged_at_ = loop_.now();
  log_warning(fmt::format("The subscription {} dropped a message. {} `sluice subscriptions` counts every drop",
                          subscription->name(), kind_of(cause).sentence));
}

void ShardSession::check_footprint() {
  if (!home_.platform.check_footprint || loop_.now() < footprint_checked_at_ + footprint_check_interval) return;
  footprint_checked_at_ = loop_.now();
  home_.platform.check_footprint();
}

void ShardSession::reply(const pb::Command& asked, Answer&& answer, ReplyHandler&& handler) {
  if (clock_lead_ != Millis{0}) shift_times(answer.reply, -clock_lead_);
  if (answer.started_moves) {
    const auto arrival = answer.followed_move ? move_sender_.follow(*answer.followed_move) : nullptr;
    handler = [this, arrival, handler = std::move(handler)](pb::Reply reply) mutable {
      move_sender_.after_arrival([arrival, handler = std::move(handler), reply = std::move(reply)]() mutable {
        if (arrival && reply.outcome() == pb::OK) *reply.mutable_results(0) = *arrival;
        handler(std::move(reply));
      });
    };
  }

  if (bodies_.fill_from_memory(asked, answer)) {
    spawn(reply_once_read(std::move(answer), std::move(handler)));
    return;
  }
  commit_.when_durable([this, answer = std::move(answer), handler = std::move(handler)](bool durable) mutable {
    send_answer(answer, handler, durable);
  });
}

Task<> ShardSession::reply_once_read(Answer answer, ReplyHandler handler) {
  const auto alive = shared_from_this();
  Pending<bool> committed;
  commit_.when_durable(committed.resolver());
  const pb::Message& first = answer.reply.messages(0);
  // A visibility timeout of 0 asks for the message to be received again at once.
  const Instant lease_end = first.first_lease_end() > first.received_at() ? from_millis(first.hidden_until()) : never;
  std::optional<ReadGate::Read> read;
  if (first.received_at() != 0) read = gate_.begin_read(answer.partition, lease_end);
  // A round trip overlaps the commit. A disk is read after it, since bodies that wait in memory cost more to send.
  if (!home_.log.distant()) co_await committed;
  co_await bodies_.fill_from_store(answer);
  const bool durable = co_await committed;
  if (read) gate_.end_read(*read, answer.reply.outcome() == pb::UNAVAILABLE);
  send_answer(answer, handler, durable);
}

void ShardSession::send_answer(Answer& answer, ReplyHandler& handler, bool durable) {
  if (!durable || answer.reply.outcome() == pb::UNAVAILABLE) {
    give_back(answer, durable ? pause_after_failed_read : Seconds{0});
    return handler(reply_with(pb::UNAVAILABLE));
  }
  discard_damaged(answer);
  handler(std::move(answer.reply));
}

void ShardSession::give_back(const Answer& unsent, Seconds pause_if_unread) {
  pb::Command command;
  command.set_partition(unsent.partition);
  for (const pb::Message& message : unsent.reply.messages()) {
    if (message.received_at() != 0)
      add_give_back(command, message, message.body().empty() ? pause_if_unread : Seconds{0});
  }
  if (!command.has_settle()) return;
  if (ended_) return home_.give_backs.push_back(std::move(command));
  run([&] { engine_.execute(command); });
}

// Only a receive removes a damaged message. A peek changes nothing, and a move forwards it still damaged.
void ShardSession::discard_damaged(const Answer& answer) {
  for (const pb::Message& message : answer.reply.messages()) {
    if (!message.body().empty() || message.received_at() == 0) continue;
    const QueuePtr queue = home_.host.catalog().find(queue_of(answer.partition));
    log_error(fmt::format("Message {} of queue {} is damaged, and is removed undelivered",
                          message_id(shard_, message.sequence()), queue ? queue->name() : "(deleted)"));
    pb::Command uncount;
    uncount.set_partition(answer.partition);
    add_give_back(uncount, message);
    run([&] {
      engine_.execute(uncount);
      engine_.discard(answer.partition, message.sequence());
    });
  }
}

void ShardSession::on_committed() {
  has_committed_ = true;
  run([&] { cleaner_.poke(); });
}

void ShardSession::fail(const std::string& cause) {
  log_error(fmt::format("Shard {} could not write, and will recover from its log: {}", shard_, cause));
  end();
  on_failure_();
}

void ShardSession::drain(Job done) {
  polls_.refuse_all(pb::UNAVAILABLE);
  commit_.when_durable([done = std::move(done)](bool) mutable { done(); });
}

void ShardSession::end() {
  if (std::exchange(ended_, true)) return;
  loop_.cancel(timer_);
  if (history_) history_->stop();
  polls_.refuse_all(pb::UNAVAILABLE);
  commit_.abandon();
  for (auto& [command, handler] : std::exchange(waiting_for_room_, {})) handler(reply_with(pb::UNAVAILABLE));
  move_sender_.release_waiters();
  for (Cancellation& pause : pauses_) pause.cancel(Cancellation::Reason::stopping);
}

}  // namespace sluice
