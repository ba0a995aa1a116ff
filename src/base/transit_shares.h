#pragma once

#include <algorithm>
#include <cstdint>

#include "base/memory_budget.h"

// How far each use may fill MemoryBudget::buffers and MemoryBudget::connections, in eighths. What empties the server
// may go further than what fills it, and what is small further than what is large, so no flood stops the others.

namespace sluice::transit {

constexpr std::uint64_t small_bytes_max = 256 << 10;

// Of the buffers, counting requests only.
constexpr std::uint64_t large_requests = 4;
constexpr std::uint64_t small_requests = 5;

// Of the buffers, counting everything.
constexpr std::uint64_t further_messages = 6;  // An answer's messages after the first.
constexpr std::uint64_t anything_large = 7;
constexpr std::uint64_t anything_small = 8;

// Of the connections. The rest is for new connections, and their short calls.
constexpr std::uint64_t parked_polls = 6;
constexpr std::uint64_t waiting_requests = 7;

inline std::uint64_t eighths_of(const MemoryAccount& account, std::uint64_t eighths) {
  return account.limit() / 8 * eighths;
}

// The ceiling for `bytes` that cannot be split. While the account is nearly empty any size passes, so that the largest
// request or message gets through whatever the budget.
inline std::uint64_t ceiling_for(std::uint64_t bytes, const MemoryAccount& account, std::uint64_t eighths) {
  return std::max(eighths_of(account, eighths), eighths_of(account, 1) + bytes);
}

inline std::uint64_t ceiling_for(std::uint64_t bytes, const MemoryAccount& buffers) {
  return ceiling_for(bytes, buffers, bytes <= small_bytes_max ? anything_small : anything_large);
}

}  // namespace sluice::transit
