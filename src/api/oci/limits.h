#pragma once

#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace sluice::oci {

// Inclusive at both ends.
struct Range {
  std::uint32_t min;
  std::uint32_t max;
};

constexpr std::uint32_t message_bytes_max = 256 << 10;
constexpr std::uint32_t large_message_bytes_max = 1 << 20;
constexpr std::uint32_t put_bytes_max = 512 << 10;  // Or the queue's largest message, if that is more.
constexpr std::uint32_t get_bytes_max = 2 << 20;
constexpr std::uint64_t queue_bytes_max = std::uint64_t{2} << 30;
constexpr std::uint32_t batch_entries_max = 20;
constexpr std::size_t channel_bytes_max = 256;
constexpr std::size_t purged_channels_max = 1000;
constexpr int groups_per_queue_max = 32;  // Includes the primary. Each send runs every group's filter.

constexpr Range get_limit_range{1, 32};  // Older clients may ask for 32, but get at most batch_entries_max.
constexpr Range call_visibility_range{0, 43'200};
constexpr Range queue_visibility_range{1, 43'200};
constexpr Range timeout_range{0, 30};
constexpr Range retention_range{10, 604'800};
constexpr Range dead_letter_deliveries_range{0, 20};
constexpr Range channel_share_range{1, 100};
constexpr Range page_limit_range{1, 1000};

constexpr std::uint32_t default_visibility_seconds = 30;
constexpr std::uint32_t default_timeout_seconds = 30;
constexpr std::uint32_t default_retention_seconds = 86'400;
constexpr std::uint32_t default_page_limit = 100;

// In characters. Every node keeps these in memory for every queue.
constexpr Range name_length_range{1, 255};
constexpr Range key_id_length_range{0, 255};
constexpr std::size_t tags_bytes_max = 32 << 10;  // As JSON, for each of the two kinds.

// How long work requests are kept, and how many. Retry tokens and deleted resources expire with their work requests.
constexpr Seconds history_retention{24 * 3600};
constexpr std::uint64_t work_requests_max = 10'000;

}  // namespace sluice::oci
