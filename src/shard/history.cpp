#include "shard/history.h"

#include <algorithm>

namespace sluice {
namespace {

// A series, with its share of the tree that holds it and the allocator's rounding.
constexpr std::uint64_t series_memory = 160;

constexpr Seconds thinning_interval{5 * 60};

// Each is under a millisecond of work.
constexpr int samples_in_a_slice = 500;
constexpr std::uint64_t bytes_thinned_in_a_slice = 256 << 10;

}  // namespace

void History::schedule() {
  if (session_.ended()) return;
  due_ = floor_to_step(session_.loop().now(), history_steps[0]) + history_steps[0];
  timer_ = session_.loop().run_at(due_, [this] { begin_round(); });
}

void History::begin_round() {
  unsampled_ = engine_.take_touched();
  if (memory_bytes() > memory_max_ / 8 * 7 || due_ >= thinned_at_ + thinning_interval) {
    thinned_at_ = due_;
    next_to_thin_ = 0;
  }
  continue_round();
}

void History::continue_round() {
  for (int samples = 0; samples < samples_in_a_slice && !unsampled_.empty(); ++samples) {
    sample(unsampled_.back());
    unsampled_.pop_back();
  }
  if (unsampled_.empty() && next_to_thin_) {
    auto next = series_.lower_bound(*next_to_thin_);
    for (std::uint64_t bytes = 0; next != series_.end() && bytes < bytes_thinned_in_a_slice; ++next) {
      bytes += series_memory + next->second.memory_bytes();
      thin(next->second);
    }
    next_to_thin_ = next == series_.end() ? std::nullopt : std::optional(next->first);
  }
  charge_.set(memory_bytes());
  if (!unsampled_.empty() || next_to_thin_) {
    timer_ = session_.loop().run_at(session_.loop().now() + Millis{1}, [this] { continue_round(); });
    return;
  }
  due_ = never;
  poke();
}

void History::sample(PartitionId partition) {
  std::optional<pb::Counts> counts = engine_.sample(partition);
  const auto known = series_.find(partition);
  if (known != series_.end()) sample_bytes_ -= known->second.memory_bytes();
  if (!counts) {
    series_.erase(partition);
    return;
  }
  // The history does not show these, and the first would never stay the same.
  counts->clear_consumer_millis();
  counts->clear_oldest_ready_sent_at();
  counts->clear_polled_at();
  if (known == series_.end() && counts->ByteSizeLong() == 0) return;
  Series& series = series_[partition];
  series.add(due_, *counts);
  sample_bytes_ += series.memory_bytes();
}

// Once memory is short, a series may keep only an equal part of it. The rest is left for the rounds to come.
void History::thin(Series& series) {
  const std::uint64_t target = memory_max_ / 4 * 3;
  const bool short_of_memory = memory_bytes() > target;
  const Instant oldest = due_ - history_span;
  sample_bytes_ -= series.memory_bytes();
  series.thin(oldest, due_ - fine_history_span, 1);
  const auto too_long = [&] {
    return short_of_memory && series_memory + series.memory_bytes() > target / series_.size();
  };
  // The last minutes matter most, so the older part gives way first.
  for (std::size_t level = 2; level + 1 < history_steps.size() && too_long(); ++level) {
    series.thin(oldest, due_ - fine_history_span, level);
  }
  for (std::size_t level = 1; level < history_steps.size() && too_long(); ++level) series.thin(oldest, due_, level);
  sample_bytes_ += series.memory_bytes();
}

std::uint64_t History::memory_bytes() const { return series_.size() * series_memory + sample_bytes_; }

void History::read(PartitionId partition, const pb::History& request, pb::Reply& reply) const {
  static const Series unused;
  const auto found = series_.find(partition);
  const Series& series = found == series_.end() ? unused : found->second;
  const Instant now = session_.loop().now();
  const Instant from = std::max({from_millis(request.from()), now - history_span, began_at_ + Millis{1}});
  const Seconds step = series.step_for(from, Seconds{request.step_seconds()});
  const Instant first = ceil_to_step(from, step);
  reply.set_history_from(to_millis(first));
  reply.set_history_step_seconds(static_cast<std::uint32_t>(step.count()));
  series.read(first, std::min(now, due_ - Millis{1}), step, reply);
}

}  // namespace sluice
