#include "broker/partition_choice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sluice {
namespace {

// A partition's weight is 1 plus this for each ready channel, so one that seems empty is still polled now and then.
constexpr double weight_per_ready_channel = 8;

// Under fair scheduling, at most this share of polls start at a partition that seems empty.
constexpr double share_to_recheck = 1.0 / 16;

double sum_of(const std::vector<double>& weights) { return std::reduce(weights.begin(), weights.end()); }

// Returns an index at random, in proportion to its weight. At least one weight must be above zero.
std::size_t draw_weighted(const std::vector<double>& weights, Backend& chance) {
  double ticket = std::ldexp(static_cast<double>(chance.draw() >> 11), -53) * sum_of(weights);
  std::size_t drawn = 0;
  for (std::size_t at = 0; at < weights.size() && ticket >= 0; ++at) {
    if (weights[at] > 0) drawn = at;
    ticket -= weights[at];
  }
  return drawn;
}

std::size_t sample_size(const Queue& queue, const Poll& poll) {
  if (poll.wait.count() > 0 || poll.selector.kind() != Selector::ANY) return queue.partitions();
  return queue.settings().has_short_poll_sample() ? queue.settings().short_poll_sample() : (queue.partitions() + 1) / 2;
}

// Chooses the partition to poll first, as a random approximation of fair scheduling across partitions: half of the
// polls go by the number of newcomer channels, and the rest by each partition's share of picks (see pb::Demand).
void put_most_deserving_first(std::vector<std::uint32_t>& partitions, const Queue& queue, Backend& chance) {
  std::vector<double> newcomers;
  std::vector<double> picks;
  for (const std::uint32_t partition : partitions) {
    newcomers.push_back(queue.gauge(partition).newcomers.load(std::memory_order_relaxed));
    picks.push_back(std::max(0.0F, queue.gauge(partition).pick_share.load(std::memory_order_relaxed)));
  }
  const double owed = sum_of(picks);
  if (owed == 0) return;
  std::replace(picks.begin(), picks.end(), 0.0, owed * share_to_recheck / static_cast<double>(picks.size()));
  const bool newcomers_turn = sum_of(newcomers) > 0 && chance.draw() % 2 == 0;
  std::swap(partitions.front(), partitions[draw_weighted(newcomers_turn ? newcomers : picks, chance)]);
}

}  // namespace

std::vector<std::uint32_t> choose_partitions(const Queue& queue, const Poll& poll, Backend& chance) {
  std::vector<double> weights(queue.partitions());
  for (std::uint32_t index = 0; index < weights.size(); ++index) {
    weights[index] = 1 + weight_per_ready_channel * queue.gauge(index).ready_channels.load(std::memory_order_relaxed);
  }
  std::vector<std::uint32_t> chosen(std::min(sample_size(queue, poll), weights.size()));
  for (std::uint32_t& partition : chosen) {
    partition = static_cast<std::uint32_t>(draw_weighted(weights, chance));
    weights[partition] = 0;
  }
  if (queue.settings().scheduling() != pb::Settings::RANDOM) put_most_deserving_first(chosen, queue, chance);
  return chosen;
}

}  // namespace sluice
