#pragma once

#include <cstddef>
#include <cstdint>

#include "api/oci/limits.h"
#include "base/time.h"

namespace sluice::stomp {

constexpr std::size_t head_bytes_max = 16 << 10;  // The command and the headers.
constexpr std::size_t headers_max = 64;
constexpr std::size_t body_bytes_max = oci::large_message_bytes_max;

constexpr std::size_t subscriptions_max = 256;  // On one connection.
constexpr oci::Range prefetch_range{1, 1000};   // A subscription's unacknowledged messages.
constexpr std::uint32_t default_prefetch = 20;
constexpr std::uint32_t receive_bytes_max = 256 << 10;

// Backpressure: above any of these, a connection stops reading frames. Above the last, it also stops deliveries.
constexpr std::size_t frames_underway_max = 256;
constexpr std::size_t bytes_underway_max = 1 << 20;
constexpr std::size_t unsent_bytes_max = 256 << 10;

// What a frame under way counts for besides its text: its coroutines and its command.
constexpr std::size_t frame_overhead_bytes = 768;

constexpr Millis heart_beat_min{100};

}  // namespace sluice::stomp
