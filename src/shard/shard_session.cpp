#include "broker/tenure.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/await.h"
#include "base/check.h"
#include "base/log.h"
#include "broker/shard_clock.h"

namespace sluice {
namespace {

// Past this, the disk is not keeping up, and sends are turned away rather than held in memory.
constexpr std::size_t unwritten_bytes_max = 64 << 20;

// Past this many commands waiting for the cleaner to make room, more are turned away.
constexpr std::size_t waiting_for_room_max = 10'000;

constexpr Millis pause_between_probes{500};

bool brings_messages(const pb::Command& command) { return command.has_send() || command.has_import(); }

}  // namespace

Tenure::Tenure(const ShardHome& home, Job on_gone)
    : home_(home),
      on_gone_(std::move(on_gone)),
      cache_bytes_(home.platform.limits.cache_bytes / home.backend.catalog().shard_count()),
      directory_(home.backend.catalog()),
      commit_(*this, home.backend.draw()),
      engine_(commit_, directory_, home.backend.draw()) {}

Tenure::~Tenure() { home_.loop.post(std::move(on_gone_)); }

void Tenure::recover(bool after_failure) {
  const LogState recovered = home_.log.recover([&](SegmentId segment, std::string_view facts) {
    google::protobuf::Arena arena;
    const pb::Facts& parsed = parse_facts(facts, arena);
    engine_.replay(parsed, segment);
    clock_lead_ = Millis{parsed.clock_lead()};
  });
  commit_.resume(recovered, after_failure);
  logged_time_ = recovered.time;

  // Only a recorded delete drops data, and a catalog that has never heard of a queue has recorded none.
  const auto& partitions = engine_.state().partitions;
  if (!partitions.empty() && queue_of(partitions.rbegin()->first) >= home_.backend.catalog().next_queue_id()) {
    throw StoreDamaged(fmt::format(
        "shard {} holds queues that the catalog does not know: the catalog is missing or out of date", home_.id));
  }
}

void Tenure::start(std::function<void()> on_failure) {
  on_failure_ = std::move(on_failure);
  set_clock();
  engine_.start(now());
  cleaner_.poke();
  follow_up();
}

void Tenure::set_clock() {
  const Instant wall = home_.loop.now();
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
                  std::chrono::floor<std::chrono::days>(wall - logged_time_).count(), home_.id));
}

void Tenure::submit(pb::Command command, ReplyHandler handler) {
  const bool overloaded = command.has_send() && commit_.unwritten_bytes() > unwritten_bytes_max;
  if (ended_ || !knows_queues_of(command)) return handler(reply_unstarted(std::move(command)));
  if (overloaded) return handler(reply_with(pb::UNAVAILABLE));
  if (commit_.headroom().disk_full() && brings_messages(command)) return handler(reply_with(pb::STORE_FULL));
  if (must_wait_for_room() || !waiting_for_room_.empty()) {
    // A refresh is never sent again, so it is never turned away.
    const bool crowded = waiting_for_room_.size() >= waiting_for_room_max && !command.has_refresh();
    if (crowded) return handler(reply_with(pb::UNAVAILABLE));
    waiting_for_room_.emplace_back(std::move(command), std::move(handler));
    return;
  }
  run([&] { execute(std::move(command), std::move(handler)); });
}

bool Tenure::must_wait_for_room() const { return commit_.headroom().only_for_cleaner() && cleaner_.making_room(); }

Task<> Tenure::watch_for_room(std::shared_ptr<Tenure> alive) {
  watching_for_room_ = true;
  while (!ended_ && commit_.headroom().disk_full()) {
    co_await alive->pause(pause_between_probes);
    commit_.probe_room();
  }
  watching_for_room_ = false;
}

// A queue newer than this node's catalog must not be taken for a deleted one.
bool Tenure::knows_queues_of(const pb::Command& command) const {
  const auto known = [&](PartitionId partition) {
    return engine_.state().find(partition) || queue_of(partition) < home_.backend.catalog().next_queue_id();
  };
  if (!command.has_import()) return known(command.partition());
  const auto& entries = command.import().entries();
  return std::all_of(entries.begin(), entries.end(), [&](const auto& entry) { return known(entry.partition()); });
}

void Tenure::execute(pb::Command command, ReplyHandler handler) {
  if (command.has_withdraw()) {
    if (command.withdraw().found_nothing()) polls_.count_empty_receive(command.partition());
    polls_.withdraw(command.withdraw().poll());
    return handler({});
  }
  if (command.has_receive() || command.has_watch()) return polls_.poll(std::move(command), std::move(handler));
  if (command.has_import()) shift_times(*command.mutable_import(), clock_lead_);
  Answer answer = engine_.execute(command);
  if (brings_messages(command)) commit_.note_intake();
  if (answer.reply.outcome() == pb::NO_SUCH_QUEUE) polls_.refuse(command.partition(), pb::NO_SUCH_QUEUE);
  reply(std::move(answer), std::move(handler));
}

void Tenure::follow_up() {
  while (!waiting_for_room_.empty() && !must_wait_for_room()) {
    auto [command, handler] = std::move(waiting_for_room_.front());
    waiting_for_room_.pop_front();
    execute(std::move(command), std::move(handler));
  }
  if (commit_.headroom().disk_full() && !watching_for_room_) spawn(watch_for_room(shared_from_this()));
  polls_.serve_awakened();
  courier_.poke();
  commit_.flush_soon();

  const Instant deadline = engine_.next_deadline();
  if (deadline == never || deadline - clock_lead_ >= timer_.first) return;
  home_.loop.cancel(timer_);
  timer_ = home_.loop.run_at(deadline - clock_lead_, [this] {
    timer_.first = never;
    engine_.advance(now());
    run([&] { cleaner_.poke(); });
  });
}

void Tenure::reply(Answer answer, ReplyHandler handler) {
  if (clock_lead_ != Millis{0}) shift_times(answer.reply, -clock_lead_);
  if (answer.started_moves) {
    handler = [this, handler = std::move(handler)](pb::Reply reply) mutable {
      courier_.after_arrival(
          [handler = std::move(handler), reply = std::move(reply)]() mutable { handler(std::move(reply)); });
    };
  }

  // What remains in `bodies` is cold, and pinned until it has been read.
  bodies_at_hand_.fill(answer);
  bool cold = false;
  for (const BodyPlace& place : answer.bodies) {
    if (place.segment == 0) continue;
    commit_.pin(place.segment);
    cold = true;
  }
  commit_.when_durable([this, cold, answer = std::move(answer), handler = std::move(handler)](bool durable) mutable {
    if (!durable) return handler(reply_with(pb::UNAVAILABLE));
    if (cold) return read_cold_bodies(std::move(answer), std::move(handler));
    discard_damaged(answer);
    handler(std::move(answer.reply));
  });
}

void Tenure::read_cold_bodies(Answer answer, ReplyHandler handler) {
  home_.platform.readers->post(
      [this, alive = shared_from_this(), answer = std::move(answer), handler = std::move(handler)]() mutable {
        try {
          for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
            if (answer.bodies[at].segment == 0) continue;
            pb::Message& message = *answer.reply.mutable_messages(static_cast<int>(at));
            std::string stored = read_stored_body(home_.log, answer.bodies[at]);
            if (!fill_body(message, stored)) keep_damaged(message.sequence(), std::move(stored));
          }
        } catch (const StoreError& error) {
          log_error(fmt::format("Shard {} cannot read a message: {}", home_.id, error.what()));
          answer.reply = reply_with(pb::UNAVAILABLE);
        }
        home_.loop.post([alive = std::move(alive), answer = std::move(answer), handler = std::move(handler)]() mutable {
          for (const BodyPlace& place : answer.bodies) {
            if (place.segment != 0) alive->commit_.unpin(place.segment);
          }
          alive->discard_damaged(answer);
          handler(std::move(answer.reply));
        });
      });
}

void Tenure::keep_damaged(Sequence sequence, std::string stored) {
  const MessageId id = message_id(home_.id, sequence);
  log_error(fmt::format("Shard {} found the body of message {} damaged, and sets its bytes aside", home_.id, id));
  home_.platform.readers->post([this, id, stored = std::move(stored), alive = shared_from_this()]() mutable {
    try {
      home_.log.set_aside(id, stored);
    } catch (const StoreError& error) {
      log_error(fmt::format("Shard {} cannot keep the bytes of message {}: {}", home_.id, id, error.what()));
    }
    home_.loop.post([alive = std::move(alive)] {});  // A tenure ends on its own loop.
  });
}

// Only a receive removes a damaged message: a peek changes nothing, and a move takes the damage along.
void Tenure::discard_damaged(const Answer& answer) {
  for (const pb::Message& message : answer.reply.messages()) {
    if (!message.body().empty() || message.received_at() == 0) continue;
    const QueuePtr queue = home_.backend.catalog().find(queue_of(answer.partition));
    log_error(fmt::format("Message {} of queue {} is damaged, and is removed undelivered",
                          message_id(home_.id, message.sequence()), queue ? queue->name() : "(deleted)"));
    run([&] { engine_.discard(answer.partition, message.sequence()); });
  }
}

Task<> Tenure::pause(Millis duration) {
  if (ended_) co_return;
  const auto cancellation = pauses_.emplace(pauses_.end());
  co_await sleep_for(duration, *cancellation);
  pauses_.erase(cancellation);
}

void Tenure::on_committed() {
  has_committed_ = true;
  run([&] { cleaner_.poke(); });
}

void Tenure::fail(const std::string& cause) {
  log_error(fmt::format("Shard {} could not write, and will recover from its log: {}", home_.id, cause));
  end();
  on_failure_();
}

void Tenure::drain(Job done) {
  polls_.refuse_all(pb::UNAVAILABLE);
  commit_.when_durable([done = std::move(done)](bool) mutable { done(); });
}

void Tenure::end() {
  if (std::exchange(ended_, true)) return;
  home_.loop.cancel(timer_);
  polls_.refuse_all(pb::UNAVAILABLE);
  commit_.abandon();
  for (auto& [command, handler] : std::exchange(waiting_for_room_, {})) handler(reply_with(pb::UNAVAILABLE));
  courier_.release_waiters();
  for (Cancellation& pause : pauses_) pause.cancel(Cancellation::Reason::stopping);
}

pb::Reply reply_with(pb::Outcome outcome) {
  pb::Reply reply;
  reply.set_outcome(outcome);
  return reply;
}

pb::Reply reply_unstarted(pb::Command command) {
  pb::Reply reply = reply_with(pb::UNAVAILABLE);
  reply.mutable_unstarted()->Swap(&command);
  return reply;
}

std::string read_stored_body(Log& log, BodyPlace place) {
  try {
    return log.read_body(place);
  } catch (const StoreDamaged&) {
    return {};
  }
}

const pb::Facts& parse_facts(std::string_view bytes, google::protobuf::Arena& arena) {
  pb::Facts& facts = *google::protobuf::Arena::CreateMessage<pb::Facts>(&arena);
  require(facts.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  return facts;
}

}  // namespace sluice
