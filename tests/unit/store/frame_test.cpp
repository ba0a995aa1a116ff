#include "store/frame.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace sluice {
namespace {

constexpr FrameHeader sample_header{.number = 5,
                                    .segment = 3,
                                    .offset = 8192,
                                    .salt = 0x0123456789abcdef,
                                    .oldest_segment = 2,
                                    .time = from_millis(258)};

Frame sample_frame(std::uint32_t alignment) {
  FrameBuilder builder(alignment);
  builder.begin(sample_header.segment, sample_header.offset);
  builder.add_body(7, "hello");
  return builder.seal(sample_header, "facts");
}

std::optional<FrameLayout> open_sample(std::string_view bytes) {
  return open_header(bytes, sample_header.segment, sample_header.offset, sample_header.salt);
}

// Data directories hold these bytes: a change here needs a new format version.
TEST(Frame, HasTheBytesThatTheFormatPageGives) {
  EXPECT_EQ(to_hex(sample_frame(8).bytes()),
            "96585d7432a4223a"                  // The header's checksum.
            "0500000000000000"                  // Number.
            "030000000020000002000000"          // Segment, offset, oldest segment.
            "4e0000000500000058000000"          // Start and length of the facts, length of the frame.
            "0201000000000000"                  // Time.
            "762e667090451253f7c4462d73d797e9"  // Checksums of the bodies and the facts.
            "0013c6cfcf25cd840068656c6c6f"      // The body.
            "66616374730000000000"              // Facts, zeros.
  );
}

TEST(Frame, IsAlignedInSizeAndInMemory) {
  const Frame frame = sample_frame(4096);
  EXPECT_EQ(frame.bytes().size(), 4096);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(frame.bytes().data()) % 4096, 0);
  EXPECT_EQ(frame.facts(), "facts");
  EXPECT_EQ(frame.bytes().find_first_not_of('\0', frame.bytes().find("facts") + 5), std::string_view::npos);
}

TEST(Frame, NoticesAChangeToAnyBit) {
  const std::string intact(sample_frame(1).bytes());
  ASSERT_TRUE(open_sample(intact).value().matches_frame(intact));
  for (std::size_t bit = 0; bit < intact.size() * 8; ++bit) {
    std::string changed = intact;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << bit % 8));
    const auto layout = open_sample(changed);
    EXPECT_FALSE(layout && layout->matches_frame(changed)) << "bit " << bit;
  }
}

TEST(Frame, OpensOnlyAtItsOwnPlaceUnderItsOwnSalt) {
  const Frame frame = sample_frame(8);
  EXPECT_FALSE(open_header(frame.bytes(), 4, 8192, sample_header.salt));
  EXPECT_FALSE(open_header(frame.bytes(), 3, 4096, sample_header.salt));
  EXPECT_FALSE(open_header(frame.bytes(), 3, 8192, sample_header.salt + 1));
  EXPECT_FALSE(open_sample(frame.bytes().substr(0, frame_header_bytes - 1)));
}

TEST(FrameBuilder, ABodyIsReadableBeforeSealingAndOnlyAsItsOwnMessage) {
  FrameBuilder builder(8);
  builder.begin(1, 800);
  EXPECT_FALSE(builder.has_bodies());
  builder.add_body(1, "");
  EXPECT_TRUE(builder.has_bodies());
  const BodyPlace place = builder.add_body(2, "second");
  const std::string_view stored = builder.bytes().substr(place.offset - 800, place.bytes);
  EXPECT_EQ(open_body(stored, 2), "second");
  EXPECT_FALSE(open_body(stored, 1));
  for (std::size_t size = 0; size < stored.size(); ++size) EXPECT_FALSE(open_body(stored.substr(0, size), 2));
}

TEST(FrameBuilder, ReuseLeavesSealedFramesAlone) {
  FrameBuilder builder(8);
  builder.begin(sample_header.segment, sample_header.offset);
  builder.add_body(1, "first body");
  const Frame first = builder.seal(sample_header, "first facts");
  const std::string before(first.bytes());
  builder.begin(sample_header.segment, sample_header.offset);
  EXPECT_EQ(builder.seal(sample_header, "").bytes().size(), frame_header_bytes);
  EXPECT_EQ(first.bytes(), before);
}

}  // namespace
}  // namespace sluice
