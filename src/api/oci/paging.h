#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <string_view>

#include "api/oci/call.h"
#include "base/time.h"
#include "http/json_writer.h"

namespace sluice::oci {

// A list call's `limit` and `page`. The token holds the sort key of the last item given, so changes between calls
// neither repeat nor skip the items that stay.
class Paging {
 public:
  explicit Paging(const Call& call);

  [[nodiscard]] std::uint32_t limit() const { return limit_; }

  // Empty on the first page.
  [[nodiscard]] const std::string& after() const { return after_; }

  // Responds with the requested page of `items`, which are keyed by sort key. `describe` converts an item to JSON.
  template <class Item, class Describe>
  [[nodiscard]] http::Response respond(const std::map<std::string, Item>& items, bool descending,
                                       Describe describe) const {
    if (!descending) return respond_from(items.upper_bound(after_), items.end(), describe);
    const auto end = after_.empty() ? items.end() : items.lower_bound(after_);
    return respond_from(std::make_reverse_iterator(end), items.rend(), describe);
  }

 private:
  static constexpr std::size_t page_bytes_full = 2 << 20;  // Tags can make one item 64 KiB.

  template <class Iterator, class Describe>
  [[nodiscard]] http::Response respond_from(Iterator next, Iterator end, Describe describe) const {
    json::array page;
    for (std::size_t bytes = 0; next != end && page.size() < limit_ && bytes < page_bytes_full; ++next) {
      bytes += http::to_json_text(page.emplace_back(describe(next->second))).size();
    }
    return page_response(std::move(page), next == end ? "" : std::prev(next)->first);
  }

  static http::Response page_response(json::array items, std::string_view continue_after);

  std::uint32_t limit_;
  std::string after_;
};

// Sort keys. The number breaks ties.
std::string sort_key(std::string_view text, std::uint64_t number);
std::string sort_key(Instant time, std::uint64_t number);

}  // namespace sluice::oci
