#pragma once

#include <cstdint>

#include "schema/stored/settings.pb.h"

// The limits on queues and messages. OCI Queue has tighter ones of its own.

namespace sluice {

constexpr std::size_t queues_max = 100'000;  // Each one, hidden ones included, costs memory on every node.
constexpr std::size_t rules_per_queue_max = 10'000;
constexpr std::uint64_t capacity_bytes_max = 1ULL << 50;  // Leaves room to take a percentage in 64 bits.
constexpr std::uint32_t retention_seconds_max = 1'209'600;
constexpr std::uint32_t message_bytes_max = 1 << 20;  // Also for the messages of one batch together.
constexpr std::size_t message_attributes_max = 10;
constexpr std::uint32_t batch_entries_max = 10;
constexpr std::uint32_t visibility_seconds_max = 43'200;
constexpr std::uint32_t retry_delay_seconds_max = 43'200;
constexpr std::uint32_t priority_max = 9;
constexpr std::uint32_t default_delay_seconds_max = 900;
constexpr std::uint32_t wait_seconds_max = 20;
constexpr std::uint32_t moves_per_second_max = 500;

inline std::uint32_t delay_seconds_max(const pb::Settings& settings) {
  return settings.has_delay_seconds_max() ? settings.delay_seconds_max() : default_delay_seconds_max;
}

}  // namespace sluice
