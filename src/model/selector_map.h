#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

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

  // Returns the value of the best matching selector: exact, else longest prefix, else ANY. Null if none matches.
  [[nodiscard]] const Value* most_specific(std::string_view channel) const {
    return first_match(channel, [](const Value&) { return true; });
  }

  // The same, among the values that `accept` takes.
  template <class Accept>
  [[nodiscard]] const Value* first_match(std::string_view channel, Accept accept) const {
    const auto look_in = [&](const Table& table, std::string_view text) {
      const auto entry = table.find(text);
      return entry != table.end() && accept(entry->second) ? &entry->second : nullptr;
    };
    if (!channel.empty()) {
      if (const Value* value = look_in(exact_, channel)) return value;
      for (auto length = prefix_lengths_.lower_bound(channel.size()); length != prefix_lengths_.end(); ++length) {
        if (const Value* value = look_in(prefixes_, channel.substr(0, length->first))) return value;
      }
    }
    return look_in(any_, {});
  }

 private:
  using Table = std::map<std::string, Value, std::less<>>;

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
