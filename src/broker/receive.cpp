// Polling: how a receive takes from partitions, and how it waits.

#include "async/await.h"
#include "broker/backend.h"
#include "broker/broker.h"
#include "broker/deliveries.h"
#include "broker/partition_choice.h"

namespace sluice {
namespace {

class Receiver {
 public:
  Receiver(Backend& backend, const Queue& queue, const Poll& poll, Cancellation& cancellation)
      : backend_(backend), queue_(queue), poll_(poll), cancellation_(cancellation) {}

  Task<std::vector<Delivery>> run() {
    if (cancellation_.hung_up()) co_return {};
    if (asks_one_partition()) {
      const bool parks = poll_.wait.count() > 0 && !cancellation_.cancelled();
      const Instant deadline = parks ? Loop::current().now() + poll_.wait : Instant{};
      if (parks) id_ = backend_.draw();
      for (Millis wait = parks ? poll_.wait : Seconds{0};; wait = std::max(deadline - Loop::current().now(), {})) {
        co_await take(queue_.partition_of(poll_.selector.text()), wait);
        if (!met_damage_ || !deliveries_.empty() || cancellation_.cancelled()) break;
      }
    } else {
      co_await poll_partitions();
      if (deliveries_.empty() && !cancellation_.cancelled()) withdraw(first_asked_, true);
    }
    co_return std::move(deliveries_);
  }

 private:
  Task<> poll_partitions() {
    const Instant deadline = Loop::current().now() + poll_.wait;
    try {
      co_await gather(choose_partitions(queue_, poll_, backend_));
    } catch (const Refusal&) {
      if (deliveries_.empty()) throw;  // Deliver what is already leased, or it stays hidden until its lease ends.
    }
    while (deliveries_.empty() && !cancellation_.cancelled() && Loop::current().now() < deadline) {
      const Millis left = deadline - Loop::current().now();
      co_await watch_all(left);
      if (hinted_) co_await take(*hinted_, Millis{0});
    }
  }

  // The first partition usually fills the batch. If not, check the rest in parallel, and take only where there is work.
  Task<> gather(std::vector<std::uint32_t> partitions) {
    first_asked_ = partitions.front();
    co_await take(first_asked_, Millis{0});
    if (satisfied()) co_return;
    partitions.erase(partitions.begin());
    std::vector<pb::Command> looks;
    looks.reserve(partitions.size());
    for (const std::uint32_t partition : partitions) looks.push_back(watch_command(partition, Millis{0}, 0));
    const std::vector<pb::Reply> seen = co_await ask_partitions(backend_, queue_, std::move(looks));
    for (std::size_t at = 0; at < partitions.size() && !satisfied(); ++at) {
      if (seen[at].deliverable()) co_await take(partitions[at], Millis{0});
    }
  }

  // Waits on every partition, until one hints that it has a message.
  Task<> watch_all(Millis wait) {
    id_ = backend_.draw();
    hinted_.reset();
    watching_ = true;
    std::vector<Task<>> watches;
    watches.reserve(queue_.partitions());
    for (std::uint32_t partition = 0; partition < queue_.partitions(); ++partition)
      watches.push_back(watch(partition, wait));
    const Cancellation::Scope scope(cancellation_, [this] { stop_watching(); });
    co_await when_all(std::move(watches));
  }

  Task<> watch(std::uint32_t partition, Millis wait) {
    try {
      const pb::Reply reply = co_await ask_partition(backend_, queue_, watch_command(partition, wait, id_ + partition));
      if (!reply.deliverable() || !watching_) co_return;
      hinted_ = partition;
      stop_watching();
    } catch (const Refusal&) {
      stop_watching();
      throw;
    }
  }

  // Withdraws every watch but the hinted one, which also passes their hints to other polls.
  void stop_watching() {
    if (!std::exchange(watching_, false)) return;
    for (std::uint32_t partition = 0; partition < queue_.partitions(); ++partition) {
      if (partition != hinted_) withdraw(partition);
    }
  }

  Task<> take(std::uint32_t partition, Millis wait) {
    pb::Command command = command_for(queue_, partition);
    pb::Receive& request = *command.mutable_receive();
    if (poll_.selector.kind() != Selector::ANY) *request.mutable_selector() = poll_.selector;
    request.set_limit(poll_.limit - static_cast<std::uint32_t>(deliveries_.size()));
    request.set_bytes_max(poll_.bytes_max);
    request.set_one_channel(one_channel());
    request.set_wait_millis(static_cast<std::uint32_t>(wait.count()));
    request.set_poll(id_ + partition);
    request.set_whole_poll(asks_one_partition());
    if (poll_.visibility) request.set_visibility_seconds(static_cast<std::uint32_t>(poll_.visibility->count()));
    if (queue_.settings().fifo() && !poll_.attempt_id.empty()) request.set_attempt_key(hash_id({}, poll_.attempt_id));

    const Cancellation::Scope scope(cancellation_, [this, partition] { withdraw(partition); });
    pb::Reply reply = co_await ask_partition(backend_, queue_, std::move(command));
    if (!reply.messages().empty()) note_leases(partition, reply);
    met_damage_ = !reply.messages().empty() && reply.messages(0).body().empty();
    add_deliveries(deliveries_, backend_, queue_, partition, reply);
    if (!cancellation_.hung_up()) co_return;
    deliveries_.clear();
    std::vector<pb::Command> undo = std::exchange(give_backs_, {});
    co_await ask_partitions(backend_, queue_, std::move(undo));
  }

  // Keeps what is needed to undo the leases, should the caller hang up before the answer is ready.
  void note_leases(std::uint32_t partition, const pb::Reply& reply) {
    const bool last_take = queue_.partitions() == 1;
    if (last_take && !cancellation_.hung_up()) return;
    pb::Settle& settle = *give_backs_.emplace_back(command_for(queue_, partition)).mutable_settle();
    settle.set_action(pb::Settle::GIVE_BACK);
    for (const pb::Message& message : reply.messages()) {
      pb::Settle::Entry& entry = *settle.add_entries();
      entry.set_sequence(message.sequence());
      entry.set_receives(message.receives());
    }
  }

  void withdraw(std::uint32_t partition, bool found_nothing = false) {
    pb::Command command = command_for(queue_, partition);
    command.mutable_withdraw()->set_poll(id_ + partition);
    command.mutable_withdraw()->set_found_nothing(found_nothing);
    backend_.submit(std::move(command), [](const pb::Reply&) {});
  }

  [[nodiscard]] pb::Command watch_command(std::uint32_t partition, Millis wait, std::uint64_t id) const {
    pb::Command command = command_for(queue_, partition);
    *command.mutable_watch()->mutable_selector() = poll_.selector;
    command.mutable_watch()->set_wait_millis(static_cast<std::uint32_t>(wait.count()));
    command.mutable_watch()->set_poll(id);
    return command;
  }

  [[nodiscard]] bool asks_one_partition() const {
    return queue_.partitions() == 1 || poll_.selector.kind() == Selector::EXACT;
  }

  [[nodiscard]] bool one_channel() const { return poll_.one_channel || poll_.selector.kind() != Selector::ANY; }

  [[nodiscard]] bool satisfied() const {
    return cancellation_.hung_up() || deliveries_.size() >= (one_channel() ? 1 : poll_.limit);
  }

  Backend& backend_;
  const Queue& queue_;
  const Poll& poll_;
  Cancellation& cancellation_;

  std::uint64_t id_ = 0;  // The poll's id in a partition is this plus the index, as two partitions may share a shard.
  std::uint32_t first_asked_ = 0;
  bool watching_ = false;
  bool met_damage_ = false;  // The last take hit a damaged message. Its removal may have unblocked others.
  std::optional<std::uint32_t> hinted_;
  std::vector<Delivery> deliveries_;
  std::vector<pb::Command> give_backs_;
};

}  // namespace

Task<std::vector<Delivery>> Broker::receive(QueuePtr queue, Poll poll, Cancellation& cancellation) {
  Receiver receiver(backend_, *queue, poll, cancellation);
  co_return co_await receiver.run();
}

}  // namespace sluice
