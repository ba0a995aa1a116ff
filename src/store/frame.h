#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"

// A frame is one group commit: header | bodies | facts | zeros up to the log's alignment. docs/format.md has the bytes.
// Bodies come first so that each one's place is known the moment it is added.

namespace sluice {

struct FrameHeader {
  std::uint64_t number = 0;
  SegmentId segment = 0;
  std::uint32_t offset = 0;
  std::uint64_t salt = 0;  // The segment's, chosen at random when it opens. It seeds the checksums.
  SegmentId oldest_segment = 0;
  Instant time;
};

// A sealed frame. Its bytes never change, and are aligned in memory for direct I/O when its log's alignment asks.
class Frame {
 public:
  [[nodiscard]] const FrameHeader& header() const { return header_; }
  [[nodiscard]] std::string_view bytes() const { return {bytes_.get(), size_}; }
  [[nodiscard]] std::string_view facts() const;

 private:
  friend class FrameBuilder;

  FrameHeader header_;
  std::shared_ptr<char> bytes_;
  std::size_t size_ = 0;
};

// Collects the next frame's bodies. Reused from one frame to the next.
class FrameBuilder {
 public:
  explicit FrameBuilder(std::uint32_t alignment);

  void begin(SegmentId segment, std::uint32_t offset);
  BodyPlace add_body(Sequence sequence, std::string_view body);

  // The header and the bodies so far, so that a body can be read before its frame is sealed.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] bool has_bodies() const;

  // `header` names the same segment and offset as begin did. Copying a Frame shares its bytes.
  Frame seal(const FrameHeader& header, std::string_view facts);

 private:
  std::uint32_t alignment_;
  SegmentId segment_ = 0;
  std::uint32_t offset_ = 0;
  std::string bytes_;
};

// Returns the body within `stored`, the bytes at a BodyPlace, or nullopt if they are damaged or another message's.
// Throws StoreTooNew if they are intact but in an unknown encoding.
std::optional<std::string_view> open_body(std::string_view stored, Sequence sequence);

constexpr std::uint32_t frame_header_bytes = 64;
constexpr std::uint32_t body_prefix_bytes = 9;  // What a BodyPlace holds besides the body.

// A header read back, with where the rest of its frame lies. Offsets count from the start of the frame.
struct FrameLayout {
  FrameHeader header;
  std::uint32_t facts_offset = 0;
  std::uint32_t facts_bytes = 0;
  std::uint32_t frame_bytes = 0;
  std::uint64_t bodies_checksum = 0;
  std::uint64_t facts_checksum = 0;

  // Where the segment's next frame starts.
  [[nodiscard]] std::uint32_t end() const { return header.offset + frame_bytes; }

  [[nodiscard]] bool matches_facts(std::string_view facts) const;
  [[nodiscard]] bool matches_frame(std::string_view frame) const;
};

// Returns nullopt unless `bytes` start with an intact header that was written at this segment and offset with `salt`.
std::optional<FrameLayout> open_header(std::string_view bytes, SegmentId segment, std::uint32_t offset,
                                       std::uint64_t salt);

// Uninitialised memory. `alignment` is a power of two.
std::shared_ptr<char> allocate_aligned(std::size_t bytes, std::size_t alignment);

}  // namespace sluice
