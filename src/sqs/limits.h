#pragma once

#include <cstdint>

// The limits of SQS that more than one action enforces.

namespace sluice::sqs {

constexpr std::uint32_t message_bytes_max = 1 << 20;  // Also for the messages of one batch together.
constexpr std::uint32_t batch_entries_max = 10;
constexpr std::uint32_t visibility_seconds_max = 43'200;
constexpr std::uint32_t delay_seconds_max = 900;
constexpr std::uint32_t wait_seconds_max = 20;

}  // namespace sluice::sqs
