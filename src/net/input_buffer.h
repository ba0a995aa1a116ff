#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace sluice::net {

// Bytes read but not yet parsed. Only make_room() moves them, so they can be consumed while a read is pending.
class InputBuffer {
 public:
  static constexpr std::size_t resting_bytes = 1536;  // The idle size. Fits an SDK's signed receive request.

  [[nodiscard]] std::string_view unread() const { return {bytes_.data() + begin_, end_ - begin_}; }
  [[nodiscard]] std::size_t capacity() const { return bytes_.size(); }

  void consume(std::size_t count) { begin_ += count; }

  // Returns the space for the next read, which is never empty.
  std::span<char> make_room() {
    const std::string_view kept = unread();
    const std::size_t size = std::max(wanted_bytes_, std::bit_ceil(kept.size() + resting_bytes / 2));
    if (size != bytes_.size()) {
      std::vector<char> resized(size);
      std::ranges::copy(kept, resized.begin());
      bytes_.swap(resized);
    } else if (begin_ > 0) {
      std::ranges::copy(kept, bytes_.begin());
    }
    begin_ = 0;
    end_ = kept.size();
    return std::span(bytes_).subspan(end_);
  }

  // A read that fills the buffer makes it grow, so that this client's typical request takes only one read.
  void commit(std::size_t count) {
    end_ += count;
    if (end_ == bytes_.size()) wanted_bytes_ = std::min(wanted_bytes_ * 4, grown_bytes_max);
  }

  void shrink_at_next_read() { wanted_bytes_ = resting_bytes; }

 private:
  static constexpr std::size_t grown_bytes_max = 128 << 10;

  std::vector<char> bytes_;
  std::size_t wanted_bytes_ = resting_bytes;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace sluice::net
