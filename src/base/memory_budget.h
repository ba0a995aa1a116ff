#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

namespace sluice {

// One share of the memory bound, and how much of it is in use. Safe from any thread.
class MemoryAccount {
 public:
  // Far above any machine's memory, and still safe to add to.
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max() / 16;

  [[nodiscard]] std::uint64_t limit() const { return limit_.load(std::memory_order_relaxed); }
  void set_limit(std::uint64_t bytes) { limit_.store(bytes, std::memory_order_relaxed); }

  [[nodiscard]] std::uint64_t used() const { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t room() const { return limit() - std::min(used(), limit()); }
  [[nodiscard]] bool fits(std::uint64_t bytes) const { return used() + bytes <= limit(); }

  // Whoever waits for room says so every few milliseconds. Holders that are stalled see the count move, and let go.
  void note_shortage() { shortages_.fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t shortages() const { return shortages_.load(std::memory_order_relaxed); }

 private:
  friend class MemoryCharge;

  std::atomic<std::uint64_t> limit_ = unlimited;
  std::atomic<std::uint64_t> used_ = 0;
  std::atomic<std::uint64_t> shortages_ = 0;
};

// What one holder uses of an account, until it is destroyed. It belongs to one thread at a time.
class MemoryCharge {
 public:
  explicit MemoryCharge(MemoryAccount& account) : account_(&account) {}
  MemoryCharge(MemoryCharge&& other) noexcept : account_(other.account_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge&&) = delete;
  ~MemoryCharge() { set(0); }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] MemoryAccount& account() const { return *account_; }

  // For memory that is already in use, so it may exceed the limit.
  void set(std::uint64_t bytes) {
    if (bytes != bytes_) account_->used_.fetch_add(bytes - std::exchange(bytes_, bytes), std::memory_order_relaxed);
  }

  // For memory that is not yet in use. Adds nothing, and returns false, if the account would exceed its limit.
  [[nodiscard]] bool try_add(std::uint64_t bytes) { return try_add(bytes, account_->limit()); }

  // The same with another limit, for uses that must leave some of the account to others.
  [[nodiscard]] bool try_add(std::uint64_t bytes, std::uint64_t ceiling) {
    std::uint64_t used = account_->used();
    do {
      if (used + bytes > ceiling) return false;
    } while (!account_->used_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));
    bytes_ += bytes;
    return true;
  }

 private:
  MemoryAccount* account_;
  std::uint64_t bytes_ = 0;
};

// The memory bound, divided among its uses. The shares are fixed, so a flood of one kind never starves another: with
// the index full, there is still room for the receives and deletes that empty it.
class MemoryBudget {
 public:
  std::uint64_t bound = MemoryAccount::unlimited;  // For the whole process, so more than the accounts together.

  // Whether the logs are in memory, and so count toward the index.
  bool holds_logs = false;

  // The most that the index may take. A node with peers keeps to half, so as to have room for the shards of one.
  std::uint64_t index_bytes_max = MemoryAccount::unlimited;
  void leave_room_for_a_peer(bool has_peers) {
    has_peers_ = has_peers;
    hold_index_at(index_ceiling_);
  }

  // Lowers the index's limit for now, or with `unlimited` restores it.
  void hold_index_at(std::uint64_t ceiling) {
    index_ceiling_ = ceiling;
    index.set_limit(std::min(ceiling, index_bytes_max / (has_peers_ ? 2 : 1)));
  }

  MemoryAccount index;        // Messages, channels and deduplication ids. Without a disk, the bodies too.
  MemoryAccount catalog;      // Queues, tags, policies, rules and records, with the copies that a snapshot makes.
  MemoryAccount cache;        // Recent bodies.
  MemoryAccount writes;       // Frames that are not yet durable.
  MemoryAccount buffers;      // Requests and answers in transit.
  MemoryAccount connections;  // What an open connection or a parked poll costs while it is idle.
  MemoryAccount history;      // The recent figures of each queue.

  // With the names that the metrics and the console give them.
  [[nodiscard]] auto accounts() const {
    return std::to_array<std::pair<std::string_view, const MemoryAccount*>>({{"index", &index},
                                                                             {"catalog", &catalog},
                                                                             {"cache", &cache},
                                                                             {"writes", &writes},
                                                                             {"buffers", &buffers},
                                                                             {"connections", &connections},
                                                                             {"history", &history}});
  }

 private:
  std::atomic<bool> has_peers_ = false;
  std::atomic<std::uint64_t> index_ceiling_ = MemoryAccount::unlimited;
};

}  // namespace sluice
