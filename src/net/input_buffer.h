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
    move_to(std::max(wanted_bytes_, std::bit_ceil(unread().size() + resting_bytes / 2)));
    return {bytes_.data() + end_, bytes_.size() - end_};
  }

  // A read that fills the buffer makes it grow, so that this client's typical request takes only one read.
  void commit(std::size_t count) {
    end_ += count;
    if (end_ == bytes_.size()) wanted_bytes_ = std::min(wanted_bytes_ * 4, grown_bytes_max);
  }

  void shrink_at_next_read() { wanted_bytes_ = resting_bytes; }

  // Frees what the unread bytes do not need. The next connection to read gets that while the CPU's cache still has it.
  void trim() {
    const std::size_t kept = unread().size();
    if (kept == 0 || capacity() > std::max(resting_bytes, 4 * kept)) move_to(kept);
  }

 private:
  using Bytes = boost::container::vector<char, std::allocator<char>>;

  // Puts the unread bytes at the start of a buffer of this size.
  void move_to(std::size_t size) {
    const std::string_view kept = unread();
    if (size != bytes_.size()) {
      Bytes resized(size, boost::container::default_init);
      std::ranges::copy(kept, resized.data());
      bytes_.swap(resized);
    } else if (begin_ > 0) {
      std::ranges::copy(kept, bytes_.data());
    }
    begin_ = 0;
    end_ = kept.size();
  }

  static constexpr std::size_t grown_bytes_max = 128 << 10;

  Bytes bytes_;
  std::size_t wanted_bytes_ = resting_bytes;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace sluice::net
