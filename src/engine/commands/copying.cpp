// The engine's part in log cleaning: whatever is still live in an old segment is logged again, whole, in the newest.

#include "engine/engine.h"

namespace sluice {

void Engine::copy_forward(const pb::Facts& facts, SegmentId segment, const BodyLookup& body_at) {
  // Copies of one message in several partitions are adjacent, and go on sharing one body.
  BodyPlace last_from;
  BodyPlace last_to;
  const auto copy_message = [&](PartitionId id, const pb::Stored& old) {
    const Partition* partition = state_.find(id);
    const OutgoingMove* leaving = state_.moves.find(id, old.sequence());
    const Message* live = leaving ? &leaving->message : partition ? partition->find(old.sequence()) : nullptr;
    const BodyPlace from{segment, old.body_offset(), old.body_bytes()};
    if (!live || live->body != from) return;
    if (from != last_from) last_to = journal_.add_body(old.sequence(), body_at(old));
    last_from = from;
    Message copy = *live;
    copy.body = last_to;
    if (!leaving) copy.hidden_until = partition->redelays().hidden_until(old.sequence(), copy);
    record(id, [&](pb::Fact& fact) {
      describe(*fact.mutable_stored(), old.sequence(), old.channel(), copy);
      if (leaving) *fact.mutable_stored()->mutable_move() = leaving->move;
    });
  };

  for (const pb::Fact& old : facts.facts()) {
    const Partition* partition = state_.find(old.partition());
    if (old.has_stored()) {
      copy_message(old.partition(), old.stored());
    } else if (partition && old.has_deduplicating()) {
      const auto* remembered = partition->deduplication.find(old.deduplicating().key(), now_);
      const bool same =
          remembered && remembered->segment == segment && remembered->value == old.deduplicating().sequence();
      if (same) record(old.partition(), [&](pb::Fact& fact) { *fact.mutable_deduplicating() = old.deduplicating(); });
    } else if (partition && old.has_losses()) {
      if (partition->relay && partition->relay->losses_segment == segment)
        record(old.partition(), [&](pb::Fact& fact) { *fact.mutable_losses() = partition->relay->status.losses(); });
    } else if (partition && old.has_attempted()) {
      const auto* remembered = partition->attempts.find(old.attempted().key(), now_);
      if (!remembered || remembered->segment != segment) continue;
      record(old.partition(), [&](pb::Fact& fact) { *fact.mutable_attempted() = remembered->value; });
    }
  }
}

}  // namespace sluice
