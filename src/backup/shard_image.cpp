#include "backup/shard_image.h"

#include "store/facts.h"

namespace sluice {

std::uint32_t ShardImage::step() {
  const std::optional<LogScanner::Entry> frame = log_->next();
  if (!frame) return 0;
  google::protobuf::Arena arena;
  const pb::Facts& facts = parse_facts(frame->facts, arena);
  state_.replay(facts, frame->header.segment);
  for (const pb::Fact& fact : facts.facts()) {
    if (fact.has_move_answered()) {
      forgotten_[fact.move_answered().source_shard()] = fact.move_answered().settled_below() - 1;
    }
  }
  time_ = frame->header.time;
  clock_lead_ = Millis{facts.clock_lead()};
  return frame->frame_bytes;
}

std::uint64_t ShardImage::started_to(ShardId target) const {
  const auto stream = state_.moves.outbound().find(target);
  return stream == state_.moves.outbound().end() ? 0 : stream->second.last_started;
}

std::uint64_t ShardImage::settled_to(ShardId target) const {
  const auto stream = state_.moves.outbound().find(target);
  if (stream == state_.moves.outbound().end()) return 0;
  const auto& unsettled = stream->second.unsettled;
  return unsettled.empty() ? stream->second.last_started : unsettled.begin()->first - 1;
}

bool ShardImage::has_taken(ShardId source, std::uint64_t move) {
  const Moves::Inbound& stream = state_.moves.inbound(source);
  return move <= stream.last_answered && !stream.refused.contains(move);
}

}  // namespace sluice
