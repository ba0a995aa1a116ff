#include "base/byte_search.h"

#include <vector>

#include <gtest/gtest.h>

namespace sluice {
namespace {

TEST(ByteSearch, FindsTheFirstAtEveryPlaceInEveryLength) {
  const auto is_high = [](auto byte) { return byte >= 0x80; };
  for (std::size_t size = 0; size < 200; ++size) {
    std::vector<char> text(size, 'a');  // With no terminator, so that the sanitizer sees any read past the end.
    ASSERT_EQ(find_first_byte({text.data(), size}, is_high), size);
    for (std::size_t first = size; first-- > 0;) {
      text[first] = '\xff';
      ASSERT_EQ(find_first_byte({text.data(), size}, is_high), first) << "of " << size;
      if (first % 3 != 0) text[first] = 'a';
    }
  }
}

}  // namespace
}  // namespace sluice
