#include "broker/tenure.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/await.h"
#include "base/check.h"
#include "base/log.h"

namespace sluice {
namespace {

// Past this, the disk is not keeping up, and sends are turned away rather than held in memory.
constexpr std::size_t unwritten_bytes_max = 64 << 20;

void fill_body(pb::Message& message, std::string_view stored) {
  if (const auto body = open_body(stored, message.sequence())) message.set_body(body->data(), body->size());
}

}  // namespace

Tenure::Tenure(const ShardHome& home, Job on_gone)
    : home_(home),
      on_gone_(std::move(on_gone)),
      cache_bytes_(home.platform.limits.cache_bytes / home.backend.catalog().shard_count()),
      directory_(home.backend.catalog()),
      commit_(*this, home.backend.draw()),
      engine_(commit_, directory_, home.backend.draw()) {}

Tenure::~Tenure() { home_.loop.post(std::move(on_gone_)); }

void Tenure::recover() {
  const LogState recovered = home_.log.recover([&](SegmentId segment, std::string_view facts) {
    google::protobuf::Arena arena;
    engine_.replay(parse_facts(facts, arena), segment);
  });
  commit_.resume(recovered);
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
  clock_lead_ = std::max(Millis{0}, logged_time_ - home_.loop.now());
  engine_.start(now());
  cleaner_.poke();
  follow_up();
}

void Tenure::submit(pb::Command command, ReplyHandler handler) {
  const bool overloaded = command.has_send() && commit_.unwritten_bytes() > unwritten_bytes_max;
  if (ended_ || overloaded || !knows_queues_of(command)) return handler(reply_with(pb::UNAVAILABLE));
  run([&] { execute(std::move(command), std::move(handler)); });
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
    polls_.withdraw(command.withdraw().poll());
    return handler({});
  }
  if (command.has_receive() || command.has_watch()) return polls_.poll(std::move(command), std::move(handler));
  Answer answer = engine_.execute(command);
  if (answer.reply.outcome() == pb::NO_SUCH_QUEUE) polls_.refuse(command.partition(), pb::NO_SUCH_QUEUE);
  reply(std::move(answer), std::move(handler));
}

void Tenure::follow_up() {
  polls_.serve_awakened();
  courier_.poke();
  commit_.flush_soon();

  const Instant deadline = engine_.next_deadline();
  if (deadline == never || deadline - clock_lead_ >= timer_.first) return;
  home_.loop.cancel(timer_);
  timer_ = home_.loop.run_at(deadline - clock_lead_, [this] {
    timer_.first = never;
    run([&] { cleaner_.poke(); });
  });
}

void Tenure::reply(Answer answer, ReplyHandler handler) {
  if (answer.started_moves) {
    handler = [this, handler = std::move(handler)](pb::Reply reply) mutable {
      courier_.after_arrival(
          [handler = std::move(handler), reply = std::move(reply)]() mutable { handler(std::move(reply)); });
    };
  }

  // What remains in `bodies` is cold, and pinned until it has been read.
  bool cold = false;
  for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
    if (const auto stored = commit_.cached(answer.bodies[at])) {
      fill_body(*answer.reply.mutable_messages(static_cast<int>(at)), *stored);
      answer.bodies[at] = {};
    } else {
      commit_.pin(answer.bodies[at].segment);
      cold = true;
    }
  }
  commit_.when_durable([this, cold, answer = std::move(answer), handler = std::move(handler)](bool durable) mutable {
    if (!durable) return handler(reply_with(pb::UNAVAILABLE));
    if (cold) return read_cold_bodies(std::move(answer), std::move(handler));
    handler(std::move(answer.reply));
  });
}

void Tenure::read_cold_bodies(Answer answer, ReplyHandler handler) {
  home_.platform.readers->post(
      [this, alive = shared_from_this(), answer = std::move(answer), handler = std::move(handler)]() mutable {
        try {
          for (std::size_t at = 0; at < answer.bodies.size(); ++at) {
            if (answer.bodies[at].segment == 0) continue;
            fill_body(*answer.reply.mutable_messages(static_cast<int>(at)), home_.log.read_body(answer.bodies[at]));
          }
        } catch (const StoreError& error) {
          log_error(fmt::format("Shard {} cannot read a message: {}", home_.id, error.what()));
          answer.reply = reply_with(pb::UNAVAILABLE);
        }
        home_.loop.post([alive = std::move(alive), answer = std::move(answer), handler = std::move(handler)]() mutable {
          for (const BodyPlace& place : answer.bodies) {
            if (place.segment != 0) alive->commit_.unpin(place.segment);
          }
          handler(std::move(answer.reply));
        });
      });
}

Task<> Tenure::pause(Millis duration) {
  if (ended_) co_return;
  const auto cancellation = pauses_.emplace(pauses_.end());
  co_await sleep_for(duration, *cancellation);
  pauses_.erase(cancellation);
}

void Tenure::on_committed() {
  run([&] { cleaner_.poke(); });
}

void Tenure::fail(const std::string& cause) {
  log_error(fmt::format("Shard {} could not write, and will recover from its log: {}", home_.id, cause));
  end();
  on_failure_();
}

void Tenure::end() {
  if (std::exchange(ended_, true)) return;
  home_.loop.cancel(timer_);
  polls_.refuse_all(pb::UNAVAILABLE);
  commit_.abandon();
  courier_.release_waiters();
  for (Cancellation& pause : pauses_) pause.cancel(Cancellation::Reason::stopping);
}

pb::Reply reply_with(pb::Outcome outcome) {
  pb::Reply reply;
  reply.set_outcome(outcome);
  return reply;
}

const pb::Facts& parse_facts(std::string_view bytes, google::protobuf::Arena& arena) {
  pb::Facts& facts = *google::protobuf::Arena::CreateMessage<pb::Facts>(&arena);
  require(facts.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
  return facts;
}

}  // namespace sluice
