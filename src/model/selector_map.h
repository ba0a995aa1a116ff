#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "model/selector.h"

namespace sluice {

// A map keyed by selector, with lookup by channel name. Pointers to values are stable.
template <class Value>
class SelectorMap {
 public:
  [[nodiscard]] bool empty() const { return exact_.empty() && prefixes_.empty() && any_.empty(); }

  Value& operator[](const Selector& selector) {
    const auto [entry, added] = table_for(selector).try_emplace(selector.text());
    if (added && selector.kind() == Selector::PREFIX) ++prefix_lengths_[selector.text().size()];
    return entry->second;
  }

  void erase(const Selector& selector) {
    if (table_for(selector).erase(selector.text()) == 0 || selector.kind() != Selector::PREFIX) return;
    if (--prefix_lengths_[selector.text().size()] == 0) prefix_lengths_.erase(selector.text().size());
  }

  // The value under exactly this selector, or null.
  Value* find(const Selector& selector) {
    const auto entry = table_for(selector).find(selector.text());
    return entry == table_for(selector).end() ? nullptr : &entry->second;
  }

  [[nodiscard]] const Value* exact(std::string_view channel) const { return look_in(exact_, channel, take_any); }

  // Among the prefixes of `text` that have at least `bytes_min` bytes.
  [[nodiscard]] const Value* longest_prefix(std::string_view text, std::size_t bytes_min) const {
    return longest_prefix(text, bytes_min, take_any);
  }

  // The value of the best matching selector that `accept` takes: exact, else longest prefix, else ANY. Null if none.
  template <class Accept>
  [[nodiscard]] const Value* first_match(std::string_view channel, Accept accept) const {
    if (!channel.empty()) {
      if (const Value* value = look_in(exact_, channel, accept)) return value;
      if (const Value* value = longest_prefix(channel, 0, accept)) return value;
    }
    return look_in(any_, {}, accept);
  }

  template <class Visit>
  void for_each_match(std::string_view channel, Visit visit) const {
    std::ignore = first_match(channel, [&](const Value& value) {
      visit(value);
      return false;
    });
  }

 private:
  using Table = std::map<std::string, Value, std::less<>>;

  static bool take_any(const Value& /*value*/) { return true; }

  template <class Accept>
  static const Value* look_in(const Table& table, std::string_view text, Accept accept) {
    const auto entry = table.find(text);
    return entry != table.end() && accept(entry->second) ? &entry->second : nullptr;
  }

  template <class Accept>
  [[nodiscard]] const Value* longest_prefix(std::string_view text, std::size_t bytes_min, Accept accept) const {
    auto length = prefix_lengths_.lower_bound(text.size());
    for (; length != prefix_lengths_.end() && length->first >= bytes_min; ++length) {
      if (const Value* value = look_in(prefixes_, text.substr(0, length->first), accept)) return value;
    }
    return nullptr;
  }

  Table& table_for(const Selector& selector) {
    if (selector.kind() == Selector::ANY) return any_;
    return selector.kind() == Selector::EXACT ? exact_ : prefixes_;
  }

  Table exact_;
  Table prefixes_;
  Table any_;
  std::map<std::size_t, std::size_t, std::greater<>> prefix_lengths_;  // Length -> count, longest first.
};

}  // namespace sluice
