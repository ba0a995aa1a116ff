#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "engine/index/state.h"
#include "store/scanner.h"

namespace sluice {

// What a shard held at some frame of its log, built while a server may be writing that log.
class ShardImage {
 public:
  explicit ShardImage(std::unique_ptr<LogScanner> log) : log_(std::move(log)) {}

  // Applies the next frame that the scanner has found, and returns its size. 0 if there is none.
  std::uint32_t step();

  LogScanner& log() { return *log_; }
  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] Instant time() const { return time_; }
  [[nodiscard]] Millis clock_lead() const { return clock_lead_; }

  // How far the streams of moves to and from another shard have got. Each is the number of a move, or 0.
  [[nodiscard]] std::uint64_t started_to(ShardId target) const;
  [[nodiscard]] std::uint64_t settled_to(ShardId target) const;
  [[nodiscard]] std::uint64_t answered_from(ShardId source) { return state_.moves.inbound(source).last_answered; }
  [[nodiscard]] std::uint64_t forgotten_from(ShardId source) { return forgotten_[source]; }

  [[nodiscard]] bool has_taken(ShardId source, std::uint64_t move);

 private:
  std::unique_ptr<LogScanner> log_;
  State state_{0};
  Instant time_;
  Millis clock_lead_{0};
  std::map<ShardId, std::uint64_t> forgotten_;  // By source, the last move whose answer is no longer kept.
};

}  // namespace sluice
