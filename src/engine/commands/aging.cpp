#include "engine/commands/aging.h"

namespace sluice {
namespace {

constexpr int aging_steps_max = 10'000;

}  // namespace

void count_older(const Partition& partition, const pb::CountOlder& request, Instant now, pb::Reply& reply) {
  const Instant cutoff = now - Seconds{request.seconds()};
  const Partition::Messages& messages = partition.messages();
  int steps = 0;
  for (auto entry = messages.upper_bound(request.after()); entry != messages.end(); ++entry) {
    const auto& [sequence, message] = *entry;
    if (message->retained_from <= cutoff) {
      if (partition.find(sequence)) reply.set_older(reply.older() + 1);
    } else if (partition.ages_follow_sequences()) {
      return;
    }
    if (++steps == aging_steps_max) return reply.set_peek_after(sequence);
  }
}

}  // namespace sluice
