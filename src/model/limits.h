#pragma once

#include <cstdint>

#include "schema/settings.pb.h"

// The limits of SQS that more than one action enforces.

namespace sluice::sqs {

constexpr std::uint32_t message_bytes_max = 1 << 20;  // Also for the messages of one batch together.
constexpr std::uint32_t batch_entries_max = 10;
constexpr std::uint32_t visibility_seconds_max = 43'200;
constexpr std::uint32_t default_delay_seconds_max = 900;
constexpr std::uint32_t wait_seconds_max = 20;
constexpr std::uint32_t moves_per_second_max = 500;

inline std::uint32_t delay_seconds_max(const pb::Settings& settings) {
  return settings.has_delay_seconds_max() ? settings.delay_seconds_max() : default_delay_seconds_max;
}

}  // namespace sluice::sqs
