#include "broker/broker.h"

#include <algorithm>

#include "async/await.h"
#include "broker/deliveries.h"
#include "broker/receipt.h"
#include "broker/room_wait.h"
#include "broker/scatter.h"
#include "model/counters.h"
#include "model/format_gate.h"

namespace sluice {
namespace {

constexpr Millis pause_while_purging{10};
constexpr FormatLevel count_older_level = 2;

Task<std::vector<Settled>> settle(Backend& backend, QueuePtr queue, std::vector<VisibilityChange> leases,
                                  pb::Settle::Action action, pb::Strictness strictness, ChannelSet channels) {
  if (!channels.whole()) {
    require_format_level(backend.catalog().format_level(), channel_access_level, "Checking a receipt's channel");
  }
  std::vector<Settled> settled(leases.size());
  Scatter scatter(*queue);
  for (std::size_t at = 0; at < leases.size(); ++at) {
    const auto receipt = verify_receipt(leases[at].receipt, backend.catalog().installation().receipt_key());
    if (!receipt || queue_of(receipt->partition) != queue->id()) {
      settled[at].outcome = pb::RECEIPT_INVALID;
      settled[at].of_another_queue = receipt.has_value();
      continue;
    }
    settled[at].id = receipt->id;
    pb::Settle& request = *scatter.command_of_next(index_of(receipt->partition)).mutable_settle();
    request.set_action(action);
    request.set_strictness(strictness);
    if (!channels.whole() && request.entries().empty()) {
      request.mutable_granted()->Add(channels.granted().begin(), channels.granted().end());
      request.mutable_denied()->Add(channels.denied().begin(), channels.denied().end());
    }
    request.mutable_entries()->Reserve(static_cast<int>(leases.size()));
    pb::Settle::Entry& entry = *request.add_entries();
    entry.set_sequence(receipt->sequence);
    entry.set_receives(receipt->receives);
    entry.set_received_at(to_millis(receipt->received_at));
    entry.set_first_lease_end(to_millis(receipt->first_lease_end));
    entry.set_visibility_seconds(static_cast<std::uint32_t>(leases[at].visibility.count()));
  }

  const std::vector<pb::Reply> replies = co_await ask_partitions(backend, *queue, scatter.take_commands());
  std::size_t asked = 0;
  for (Settled& lease : settled) {
    if (lease.outcome != pb::OK) continue;
    const pb::Result& result = scatter.result(replies, asked++);
    lease.outcome = result.outcome();
    lease.hidden_until = from_millis(result.time());
  }
  co_return settled;
}

// Every partition has a part of the unnamed channel, which need not rank high there. Returns the whole, or nothing.
Task<std::vector<pb::Counts>> gather_unnamed(Backend& backend, QueuePtr queue) {
  std::vector<pb::Command> commands = commands_for(*queue, whole_queue());
  for (pb::Command& command : commands) {
    command.mutable_rank_channels()->mutable_selector()->set_kind(Selector::EXACT);
    command.mutable_rank_channels()->set_limit(1);
  }
  const std::vector<pb::Reply> replies = co_await ask_partitions(backend, *queue, std::move(commands));
  std::vector<pb::Counts> whole;
  for (const pb::Reply& reply : replies) {
    if (reply.counts().empty()) continue;
    whole.resize(1);
    add_counts(whole.front(), reply.counts(0));
  }
  co_return whole;
}

}  // namespace

Task<std::vector<Settled>> Broker::remove(QueuePtr queue, std::vector<std::string> receipts, pb::Strictness strictness,
                                          ChannelSet channels) {
  std::vector<VisibilityChange> leases;
  leases.reserve(receipts.size());
  for (std::string& receipt : receipts) leases.push_back({std::move(receipt)});
  return settle(backend_, std::move(queue), std::move(leases), pb::Settle::REMOVE, strictness, std::move(channels));
}

Task<std::vector<Settled>> Broker::change_visibility(QueuePtr queue, std::vector<VisibilityChange> changes,
                                                     pb::Strictness strictness, ChannelSet channels) {
  return settle(backend_, std::move(queue), std::move(changes), pb::Settle::RESCHEDULE, strictness,
                std::move(channels));
}

Task<> Broker::walk_queues(std::function<Task<>(const std::vector<QueuePtr>&)> visit,
                           Cancellation& cancellation) const {
  constexpr std::size_t queues_per_step = 250;
  for (std::string after; !cancellation.cancelled();) {
    const std::vector<QueuePtr> step = catalog().list("", after, queues_per_step);
    co_await visit(step);
    if (step.size() < queues_per_step) co_return;
    after = step.back()->name();
    co_await sleep_for(Millis{0}, cancellation);
  }
  throw Refusal(pb::UNAVAILABLE);
}

Task<std::vector<Purged>> Broker::purge(QueuePtr queue, std::vector<Selector> selectors) {
  Scatter scatter(*queue);
  for (const Selector& selector : selectors) {
    for (const pb::Command& target : commands_for(*queue, selector)) {
      *scatter.command_of_next(index_of(target.partition())).mutable_purge()->add_selectors() = selector;
    }
  }
  std::vector<pb::Command> commands = scatter.take_commands();
  const std::vector<pb::Reply> replies = co_await ask_partitions(backend_, *queue, commands);

  std::vector<Purged> purged(selectors.size());
  std::size_t entry = 0;
  for (std::size_t at = 0; at < selectors.size(); ++at) {
    for (std::size_t left = queue->only_partition_of(selectors[at]) ? 1 : queue->partitions(); left > 0; --left) {
      const auto [command, index] = scatter.place_of(entry++);
      if (index >= replies[command].counts_size()) continue;
      const pb::Counts& counts = replies[command].counts(index);
      purged[at].messages += counts.ready() + counts.in_flight() + counts.delayed();
      purged[at].more |= selectors[at].kind() == Selector::PREFIX && !replies[command].next_channel().empty();
    }
  }

  // The messages are gone. Wait until the counts say so too.
  for (std::size_t at = 0; at < commands.size(); ++at) {
    commands[at].mutable_purge()->Clear();
    for (bool purging = replies[at].purging(); purging;) {
      Cancellation never_cancelled;
      co_await sleep_for(pause_while_purging, never_cancelled);
      const pb::Reply reply = co_await ask_partition(backend_, *queue, commands[at]);
      purging = reply.purging();
    }
  }
  co_return purged;
}

Task<pb::Counts> Broker::count(QueuePtr queue, Selector selector, bool never_falls) {
  std::vector<pb::Command> commands = commands_for(*queue, selector);
  for (pb::Command& command : commands) {
    *command.mutable_count()->mutable_selector() = selector;
    command.mutable_count()->set_never_falls(never_falls);
  }
  pb::Counts sum;
  if (selector.kind() != Selector::PREFIX) {
    const std::vector<pb::Reply> replies = co_await ask_partitions(backend_, *queue, std::move(commands));
    for (const pb::Reply& reply : replies) add_counts(sum, reply.counts(0));
    co_return sum;
  }
  // One step at a time, as in rank_channels.
  for (pb::Command& step : commands) {
    step.mutable_count()->set_in_steps(true);
    do {
      const pb::Reply reply = co_await ask_partition(backend_, *queue, step);
      add_counts(sum, reply.counts(0));
      step.mutable_count()->set_from(reply.next_channel());
    } while (!step.count().from().empty());
  }
  co_return sum;
}

Task<std::uint64_t> Broker::count_older(QueuePtr queue, Seconds age, Cancellation& cancellation) {
  require_format_level(catalog().format_level(), count_older_level, "Counting messages by age");
  std::vector<pb::Command> steps = commands_for(*queue, whole_queue());
  std::uint64_t older = 0;
  for (pb::Command& step : steps) {
    step.mutable_count_older()->set_seconds(static_cast<std::uint32_t>(age.count()));
    do {
      if (cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
      const pb::Reply reply = co_await ask_partition(backend_, *queue, step);
      older += reply.older();
      step.mutable_count_older()->set_after(reply.peek_after());
    } while (step.count_older().after() != 0);
  }
  co_return older;
}

Task<std::vector<pb::Counts>> Broker::list_channels(QueuePtr queue, Selector selector, std::string after,
                                                    std::uint32_t limit) {
  std::vector<pb::Command> commands = commands_for(*queue, selector);
  for (pb::Command& command : commands) {
    pb::ListChannels& request = *command.mutable_list_channels();
    *request.mutable_selector() = selector;
    request.set_after(after);
    request.set_limit(limit);
  }
  const std::vector<pb::Reply> replies = co_await ask_partitions(backend_, *queue, std::move(commands));
  std::vector<pb::Counts> channels;
  for (const pb::Reply& reply : replies) channels.insert(channels.end(), reply.counts().begin(), reply.counts().end());
  std::sort(channels.begin(), channels.end(),
            [](const pb::Counts& left, const pb::Counts& right) { return left.channel() < right.channel(); });
  if (channels.size() > limit) channels.resize(limit);
  co_return channels;
}

Task<std::vector<pb::Counts>> Broker::rank_channels(QueuePtr queue, pb::RankChannels request,
                                                    Cancellation& cancellation) {
  const auto goes_first = [&request](const pb::Counts& left, const pb::Counts& right) {
    const double lead = rank_of(left, request.order()) - rank_of(right, request.order());
    return lead != 0 ? lead > 0 : left.channel() < right.channel();
  };
  std::vector<pb::Command> steps = commands_for(*queue, request.selector());
  for (pb::Command& step : steps) *step.mutable_rank_channels() = request;
  std::vector<pb::Counts> highest;
  const bool unnamed_is_spread = steps.size() > 1 && request.selector().kind() == Selector::ANY;
  if (unnamed_is_spread) highest = co_await gather_unnamed(backend_, queue);
  // One step at a time: parallel steps for partitions on the same shard would block it for their total time.
  for (pb::Command& step : steps) {
    do {
      if (cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
      pb::Reply reply = co_await ask_partition(backend_, *queue, step);
      for (pb::Counts& counts : *reply.mutable_counts()) {
        if (unnamed_is_spread && counts.channel().empty()) continue;
        if (highest.size() == request.limit() && !goes_first(counts, highest.back())) break;
        const auto place = std::ranges::upper_bound(highest, counts, goes_first);
        highest.insert(place, std::move(counts));
        if (highest.size() > request.limit()) highest.pop_back();
      }
      step.mutable_rank_channels()->set_from(reply.next_channel());
    } while (!step.rank_channels().from().empty());
  }
  co_return highest;
}

Task<Peeked> Broker::peek(QueuePtr queue, std::uint32_t partition, pb::Peek request, AnswerRoom* room) {
  if (request.has_prefix()) require_format_level(catalog().format_level(), on_call_level, "Peeking under a prefix");
  if (request.bytes_max() != 0 || !request.sequences().empty())
    require_format_level(catalog().format_level(), on_call_level, "Finding a message");
  if (request.explain()) {
    const std::optional<Millis> unpolled = co_await time_unpolled(queue);
    if (unpolled) request.set_unpolled_millis(unpolled->count());
  }
  pb::Command command = command_for(*queue, partition);
  *command.mutable_peek() = std::move(request);
  Cancellation never_cancelled;
  for (RoomWait wait;;) {
    const AnswerRoom::Contents before = room ? room->contents() : AnswerRoom::Contents{};
    pb::Reply reply = co_await ask_partition(backend_, *queue, command, room);
    if (room) room->rewind(before);
    Peeked peeked;
    peeked.after = reply.peek_after();
    peeked.short_of_room = reply.short_of_room();
    for (pb::Message& message : *reply.mutable_messages()) {
      const Added added = add_delivery(peeked.messages, backend_, *queue, partition, message, room);
      if (added == Added::lacks_master_key) throw Refusal(pb::UNAVAILABLE);
      peeked.unreadable += added == Added::damaged || added == Added::key_lost;
      if (added != Added::no_room) continue;
      peeked.after = message.sequence() - 1;
      peeked.short_of_room = true;
      break;
    }
    if (!room || !peeked.short_of_room || room->contents().bytes != 0) co_return peeked;
    co_await wait.pause(*room, never_cancelled);
  }
}

Task<std::vector<Outcome>> Broker::redrive(QueuePtr queue, std::uint32_t partition, pb::Redrive request) {
  pb::Command command = command_for(*queue, partition);
  *command.mutable_redrive() = std::move(request);
  const pb::Reply reply = co_await ask_partition(backend_, *queue, std::move(command));
  std::vector<Outcome> outcomes;
  for (const pb::Result& result : reply.results()) outcomes.push_back(result.outcome());
  co_return outcomes;
}

}  // namespace sluice
