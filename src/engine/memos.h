#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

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

  [[nodiscard]] bool empty() const { return memos_.empty(); }

  [[nodiscard]] const Memo* find(std::string_view key, Instant now) const {
    const auto entry = memos_.find(to_key(key));
    return entry == memos_.end() || entry->second.until <= now ? nullptr : &entry->second;
  }

  // Those still in force at `now`.
  template <class Visit>
  void for_each(Instant now, Visit visit) const {
    for (const auto& [key, memo] : memos_) {
      if (memo.until > now) visit(std::string_view(key.data(), key.size()), memo);
    }
  }

  void put(std::string_view key, Memo memo) {
    const Key fixed = to_key(key);
    erase(fixed);
    usage_.add(Usage::fact_in(memo.segment));
    expiries_.emplace(memo.until, fixed);
    memos_.emplace(fixed, std::move(memo));
  }

  [[nodiscard]] Instant next_expiry() const { return expiries_.empty() ? never : expiries_.begin()->first; }
  void expire_one() { erase(expiries_.begin()->second); }

  void clear() {
    for (const auto& [key, memo] : memos_) usage_.remove(Usage::fact_in(memo.segment));
    memos_.clear();
    expiries_.clear();
  }

 private:
  using Key = std::array<char, memo_key_bytes>;

  static Key to_key(std::string_view key) {
    require(key.size() == memo_key_bytes);
    Key fixed;
    std::copy(key.begin(), key.end(), fixed.begin());
    return fixed;
  }

  void erase(Key key) {
    const auto entry = memos_.find(key);
    if (entry == memos_.end()) return;
    usage_.remove(Usage::fact_in(entry->second.segment));
    expiries_.erase({entry->second.until, key});
    memos_.erase(entry);
  }

  Usage& usage_;
  absl::btree_map<Key, Memo> memos_;
  absl::btree_set<std::pair<Instant, Key>> expiries_;
};

}  // namespace sluice
