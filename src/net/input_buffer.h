#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <boost/container/vector.hpp>

namespace sluice::net {

// Bytes read but not yet parsed. It takes memory only while it has some, or a read is being tried.
class InputBuffer {
 public:
  static constexpr std::size_t resting_bytes = 1536;  // The first size. Fits an SDK's signed receive request.

  [[nodiscard]] std::string_view unread() const { return {bytes_.data() + begin_, end_ - begin_}; }
  [[nodiscard]] std::size_t capacity() const { return bytes_.size(); }

  void consume(std::size_t count) { begin_ += count; }

  // Returns the space for the next read, which is never empty.
  std::span<char> make_room() {
    const std::string_view kept = unread();
    const std::size_t size = std::max(wanted_bytes_, std::bit_ceil(kept.size() + resting_bytes / 2));
    if (size != bytes_.size()) {
      Bytes resized(size, boost::container::default_init);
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

  // An idle connection needs none. The next one to read then gets the same memory, while the CPU's cache still has it.
  void release_if_empty() {
    if (begin_ != end_) return;
    Bytes().swap(bytes_);
    begin_ = end_ = 0;
  }

 private:
  using Bytes = boost::container::vector<char, std::allocator<char>>;

  static constexpr std::size_t grown_bytes_max = 128 << 10;

  Bytes bytes_;
  std::size_t wanted_bytes_ = resting_bytes;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace sluice::net
