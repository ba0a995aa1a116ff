#include "engine/commands/inspection.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/commands/walks.h"

namespace sluice {
namespace {

// The most channels that one Count or RankChannels visits. The reply says where to resume.
constexpr std::size_t channel_steps_max = 2000;

void note_age(pb::Counts& counts, Instant sent_at) {
  if (counts.oldest_sent_at() == 0 || to_millis(sent_at) < counts.oldest_sent_at()) {
    counts.set_oldest_sent_at(to_millis(sent_at));
  }
}

void add_totals(pb::Counts& counts, const Totals& totals) {
  counts.set_ready(counts.ready() + totals.ready);
  counts.set_in_flight(counts.in_flight() + totals.in_flight());
  counts.set_delayed(counts.delayed() + totals.delayed);
  counts.set_bytes(counts.bytes() + totals.bytes);
}

void add_contender(pb::Counts& counts, const Partition& partition, const Contender& contender, Instant now) {
  add_totals(counts, totals_of(contender));
  counts.set_processing_millis(std::max<double>(counts.processing_millis(), contender.processing_millis));
  counts.set_consumer_millis(counts.consumer_millis() + contender.consumer_millis.at(now));
  if (contender.is_branch) {
    counts.set_branch(true);
    counts.set_channels(static_cast<const Branch&>(contender).channels);
  } else {
    counts.set_channels(counts.channels() + 1);
    note_age(counts, partition.retained_from(next_in(static_cast<const Channel&>(contender), 0)));
  }
}

void add_partition(pb::Counts& counts, const Partition& partition) {
  add_totals(counts, partition.totals());
  counts.set_channels(partition.channels().size() - (partition.find_channel({}) ? 1 : 0));
  if (!partition.channels().empty()) note_age(counts, partition.first_retained()->first);
  if (const auto first = partition.first_ready())
    counts.set_oldest_ready_sent_at(to_millis(partition.retained_from(*first)));
}

// Gives the same order as rank_of within one partition, without the cost of building each channel's Counts.
double rank_in_place(const Partition& partition, const Contender& contender, pb::RankChannels::Order order,
                     Instant now) {
  if (order == pb::RankChannels::BACKLOG) return static_cast<double>(totals_of(contender).ready);
  if (order == pb::RankChannels::CONSUMER_TIME) return contender.consumer_millis.at(now);
  if (contender.is_branch) return -HUGE_VAL;
  const Sequence oldest = next_in(static_cast<const Channel&>(contender), 0);
  if (partition.ages_follow_sequences()) return -static_cast<double>(oldest);  // Finding the message costs far more.
  return -static_cast<double>(to_millis(partition.retained_from(oldest)));
}

// The channel, or the branch above it, that a pick under the selector would begin with.
const Contender& outermost_within(const Selector& selector, const Channel& channel) {
  const Contender* level = &channel;
  while (level->branch && !encloses(*level->branch, selector)) level = level->branch;
  return *level;
}

Partition::Channels::const_iterator first_after(const Partition::Channels& channels, const Contender& branch) {
  return channels.lower_bound(branch.name + '\xFF');  // No UTF-8 has this byte.
}

}  // namespace

void count(Partition& partition, const Moves& moves, const pb::Count& request, Instant now, pb::Reply& reply) {
  const Selector& selector = request.selector();
  pb::Counts& counts = *reply.add_counts();
  if (selector.kind() == Selector::ANY) {
    counts = partition.traffic.counts;
    counts.set_consumer_millis(partition.traffic.consumer_millis.at(now));
    add_partition(counts, partition);
    if (request.never_falls()) {
      std::uint64_t& reported = partition.traffic.received_reported;
      counts.set_received(reported = std::max(reported, counts.received()));
    }
  } else {
    for (auto entry = resume(partition, selector, request.from());
         entry != partition.channels().end() && matches(selector, entry->first); ++entry) {
      if (request.in_steps() && counts.channels() == channel_steps_max)
        return reply.set_next_channel(entry->second->name);
      add_contender(counts, partition, *entry->second, now);
    }
  }
  // A message on its way to another queue is in flight here until that queue has it.
  moves.for_each_leaving(partition.id(), [&](const OutgoingMove& leaving) {
    if (!matches(selector, leaving.channel)) return;
    counts.set_in_flight(counts.in_flight() + 1);
    counts.set_bytes(counts.bytes() + leaving.message.size);
  });
}

void list_channels(Partition& partition, const pb::ListChannels& request, Instant now, pb::Reply& reply) {
  const Partition::Channels& channels = partition.channels();
  Partition::Channels::const_iterator entry = partition.first_match(request.selector());
  if (entry != channels.end() && entry->first <= request.after()) entry = channels.upper_bound(request.after());
  for (std::uint32_t listed = 0;
       listed < request.limit() && entry != channels.end() && matches(request.selector(), entry->first);
       ++listed, ++entry) {
    pb::Counts& counts = *reply.add_counts();
    counts.set_channel(entry->second->name);
    add_contender(counts, partition, *entry->second, now);
  }
}

void rank_channels(Partition& partition, const pb::RankChannels& request, Instant now, pb::Reply& reply) {
  const Partition::Channels& channels = partition.channels();
  auto entry = resume(partition, request.selector(), request.from());
  std::vector<std::pair<double, const Contender*>> ranked;
  while (entry != channels.end() && matches(request.selector(), entry->first)) {
    if (ranked.size() == channel_steps_max) {
      reply.set_next_channel(entry->second->name);
      break;
    }
    const Contender& next = request.one_level() ? outermost_within(request.selector(), *entry->second) : *entry->second;
    ranked.emplace_back(rank_in_place(partition, next, request.order(), now), &next);
    entry = next.is_branch ? first_after(channels, next) : std::next(entry);
  }
  const auto end = ranked.begin() + std::min<std::ptrdiff_t>(request.limit(), std::ssize(ranked));
  std::partial_sort(ranked.begin(), end, ranked.end(), [](const auto& left, const auto& right) {
    return left.first != right.first ? left.first > right.first : left.second->name < right.second->name;
  });
  for (auto chosen = ranked.begin(); chosen != end; ++chosen) {
    pb::Counts& counts = *reply.add_counts();
    counts.set_channel(chosen->second->name);
    add_contender(counts, partition, *chosen->second, now);
  }
}

pb::Message& add_message(Answer& answer, Sequence sequence, const Message& message) {
  answer.bodies.push_back(message.body);
  pb::Message& added = *answer.reply.add_messages();
  added.set_sequence(sequence);
  if (!message.channel->name.empty()) added.set_channel(message.channel->name);
  added.set_retained_from(to_millis(message.retained_from));
  added.set_first_received_at(to_millis(message.first_received_at));
  added.set_receives(message.receives);
  added.set_hidden_until(to_millis(message.hidden_until));
  added.set_backing_off(message.backing_off);
  return added;
}

}  // namespace sluice
