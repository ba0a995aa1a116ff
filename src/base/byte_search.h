#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <endian.h>

namespace sluice {

// 16 bytes: the vector width that every supported processor has.
using ByteBlock = unsigned char __attribute__((vector_size(16)));

// The position of the first byte that `wanted` accepts, or the text's size. `wanted` is given an unsigned char or a
// whole ByteBlock, so it combines its comparisons with | and &.
template <class Test>
std::size_t find_first_byte(std::string_view text, Test wanted) {
  constexpr std::size_t width = sizeof(ByteBlock);
  const auto test_block = [&](std::size_t start) {
    ByteBlock block;
    std::memcpy(&block, text.data() + start, width);
    return wanted(block);
  };
  const auto first_hit = [](auto hits) -> std::size_t {
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(hits);
    if ((low | high) == 0) return width;
    return low != 0 ? std::countr_zero(le64toh(low)) / 8 : 8 + std::countr_zero(le64toh(high)) / 8;
  };

  std::size_t at = 0;
  if (text.size() < width) {
    while (at < text.size() && !wanted(static_cast<unsigned char>(text[at]))) ++at;
    return at;
  }
  while (at + width <= text.size()) {
    if (const std::size_t hit = first_hit(test_block(at)); hit < width) return at + hit;
    at += width;
    // After one block without a match, a long run is likely, so test four blocks at a time.
    while (at + 4 * width <= text.size() && first_hit(test_block(at) | test_block(at + width) |
                                                      test_block(at + 2 * width) | test_block(at + 3 * width)) == width)
      at += 4 * width;
  }
  return text.size() - width + first_hit(test_block(text.size() - width));  // Overlaps bytes already checked.
}

}  // namespace sluice
