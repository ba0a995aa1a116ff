#include "net/input_buffer.h"

#include <string>

#include <gmock/gmock.h>

namespace sluice::net {
namespace {

void receive_into(InputBuffer& input, std::string_view bytes) {
  const std::span<char> room = input.make_room();
  input.commit(bytes.copy(room.data(), room.size()));
}

TEST(InputBuffer, KeepsLittleMoreThanItsUnreadBytesHoweverMuchItOnceRead) {
  InputBuffer input;
  const std::string flood(1 << 20, 'x');
  for (int read = 0; read < 5; ++read) {
    receive_into(input, flood);
    input.consume(input.unread().size());
    input.trim();
    EXPECT_EQ(input.capacity(), 0U);
  }
  receive_into(input, "done, begun");
  ASSERT_GT(input.capacity(), 100'000U);
  input.consume(6);
  input.trim();
  EXPECT_EQ(input.capacity(), 5U);
  receive_into(input, " and ended");
  EXPECT_EQ(input.unread(), "begun and ended");
}

}  // namespace
}  // namespace sluice::net
