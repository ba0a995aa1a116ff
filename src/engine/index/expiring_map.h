#pragma once

#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "base/check.h"
#include "base/time.h"
#include "engine/usage.h"

namespace sluice {

// Callers hash their ids down to this, so that an entry is small whatever the id.
constexpr std::size_t memo_key_bytes = 16;

// What a FIFO queue remembers for a few minutes: deduplication ids and receive attempts.
template <class Value>
class Memos {
 public:
  struct Memo {
    Value value;
    Instant until;
    SegmentId segment = 0;  // Where its fact is.
  };

  explicit Memos(Usage& usage) : usage_(usage) {}

  [[nodiscard]] bool empty() const { return expiries_.empty(); }

  [[nodiscard]] const Memo* find(std::string_view key, Instant now) const {
    const Key fixed = to_key(key);
    const auto table = tables_.find(table_of(fixed));
    if (table == tables_.end()) return nullptr;
    const auto entry = table->second.find(fixed);
    return entry == table->second.end() || entry->second.until <= now ? nullptr : &entry->second;
  }

  // Those still in force at `now`, the first to expire first.
  template <class Visit>
  void for_each(Instant now, Visit visit) const {
    for (const auto& [until, fixed] : expiries_) {
      const std::string_view key(reinterpret_cast<const char*>(fixed.data()), memo_key_bytes);
      if (until > now) visit(key, *find(key, now));
    }
  }

  void put(std::string_view key, Memo memo) {
    const Key fixed = to_key(key);
    const auto [entry, is_new] = tables_[table_of(fixed)].try_emplace(fixed);
    Memo& held = entry->second;
    usage_.add_memo(memo.segment);
    if (!is_new) usage_.remove_memo(held.segment);
    if (is_new || held.until != memo.until) {
      if (!is_new) expiries_.erase({held.until, fixed});
      expiries_.emplace(memo.until, fixed);
    }
    held = std::move(memo);
  }

  [[nodiscard]] Instant next_expiry() const { return expiries_.empty() ? never : expiries_.begin()->first; }

  void expire_one() {
    const Key key = expiries_.begin()->second;
    expiries_.erase(expiries_.begin());
    const auto table = tables_.find(table_of(key));
    usage_.remove_memo(table->second.extract(key).mapped().segment);
    if (table->second.empty()) tables_.erase(table);
  }

  void clear() {
    for (const auto& [number, table] : tables_) {
      for (const auto& [key, memo] : table) usage_.remove_memo(memo.segment);
    }
    tables_.clear();
    expiries_.clear();
  }

 private:
  using Key = std::array<std::uint64_t, memo_key_bytes / 8>;

  static Key to_key(std::string_view key) {
    require(key.size() == memo_key_bytes);
    Key fixed;
    std::memcpy(fixed.data(), key.data(), memo_key_bytes);
    return fixed;
  }

  // A busy queue has tens of millions. One table of them would stall the shard each time that it doubled.
  static std::uint8_t table_of(const Key& key) { return static_cast<std::uint8_t>(key[0]); }

  Usage& usage_;
  absl::flat_hash_map<std::uint8_t, absl::flat_hash_map<Key, Memo>> tables_;
  absl::btree_set<std::pair<Instant, Key>> expiries_;
};

}  // namespace sluice
