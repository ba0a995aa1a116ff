#pragma once

#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "base/check.h"
#include "base/time.h"
#include "engine/index/usage.h"

namespace sluice {

// Callers hash their ids to this size, so that an entry is small however long the id is.
constexpr std::size_t hashed_id_bytes = 16;

// What a FIFO queue remembers for a few minutes: deduplication ids and receive attempts.
template <class Value>
class ExpiringMap {
 public:
  struct Entry {
    Value value;
    Instant until;
    SegmentId segment = 0;  // The segment that holds its fact.
  };

  explicit ExpiringMap(Usage& usage) : usage_(usage) {}

  [[nodiscard]] bool empty() const { return expiries_.empty(); }

  [[nodiscard]] const Entry* find(std::string_view key, Instant now) const {
    const Key fixed = to_key(key);
    const auto table = tables_.find(table_of(fixed));
    if (table == tables_.end()) return nullptr;
    const auto found = table->second.find(fixed);
    return found == table->second.end() || found->second.until <= now ? nullptr : &found->second;
  }

  // Visits the entries that are unexpired at `now`, in order of expiry.
  template <class Visit>
  void for_each(Instant now, Visit visit) const {
    for (const auto& [until, fixed] : expiries_) {
      const std::string_view key(reinterpret_cast<const char*>(fixed.data()), hashed_id_bytes);
      if (until > now) visit(key, *find(key, now));
    }
  }

  void put(std::string_view key, Entry entry) {
    const Key fixed = to_key(key);
    const auto [found, is_new] = tables_[table_of(fixed)].try_emplace(fixed);
    Entry& held = found->second;
    usage_.add_expiring(entry.segment);
    if (!is_new) usage_.remove_expiring(held.segment);
    if (is_new || held.until != entry.until) {
      if (!is_new) expiries_.erase({held.until, fixed});
      expiries_.emplace(entry.until, fixed);
    }
    held = std::move(entry);
  }

  [[nodiscard]] Instant next_expiry() const { return expiries_.empty() ? never : expiries_.begin()->first; }

  void expire_one() {
    const Key key = expiries_.begin()->second;
    expiries_.erase(expiries_.begin());
    const auto table = tables_.find(table_of(key));
    usage_.remove_expiring(table->second.extract(key).mapped().segment);
    if (table->second.empty()) tables_.erase(table);
  }

  void clear() {
    for (const auto& [number, table] : tables_) {
      for (const auto& [key, entry] : table) usage_.remove_expiring(entry.segment);
    }
    tables_.clear();
    expiries_.clear();
  }

 private:
  using Key = std::array<std::uint64_t, hashed_id_bytes / 8>;

  static Key to_key(std::string_view key) {
    require(key.size() == hashed_id_bytes);
    Key fixed;
    std::memcpy(fixed.data(), key.data(), hashed_id_bytes);
    return fixed;
  }

  // A busy queue has tens of millions of entries. A single hash table would stall the shard each time that it doubled.
  static std::uint8_t table_of(const Key& key) { return static_cast<std::uint8_t>(key[0]); }

  Usage& usage_;
  absl::flat_hash_map<std::uint8_t, absl::flat_hash_map<Key, Entry>> tables_;
  absl::btree_set<std::pair<Instant, Key>> expiries_;
};

}  // namespace sluice
