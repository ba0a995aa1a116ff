#pragma once

#include <cstdint>
#include <string_view>

// What each entry of the index takes, with its share of the trees that hold it and the allocator's rounding.

namespace sluice {

constexpr std::uint64_t message_memory = 128;
constexpr std::uint64_t deduplication_id_memory = 128;
constexpr std::uint64_t receive_attempt_memory = 640;  // With ten deliveries.
constexpr std::uint64_t move_memory = 512;

constexpr std::uint64_t memory_of_name(std::string_view name) { return name.size() < 16 ? 0 : name.size() + 32; }
constexpr std::uint64_t memory_of_channel(std::string_view name) { return 336 + memory_of_name(name); }
constexpr std::uint64_t memory_of_branch(std::string_view name) { return 384 + memory_of_name(name); }
constexpr std::uint64_t memory_of_lease(std::string_view holder) { return 80 + memory_of_name(holder); }
constexpr std::uint64_t memory_of_debt(std::string_view name) { return 208 + 2 * memory_of_name(name); }

// The cleaner lets a log grow to twice its live bytes, which matters when the log itself is in memory.
constexpr std::uint64_t memory_of_log(std::uint64_t live_bytes) { return 2 * live_bytes; }

}  // namespace sluice
