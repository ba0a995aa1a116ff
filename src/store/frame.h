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

// The body within `stored`, the bytes at a BodyPlace. Nothing if they are damaged, or belong to another message.
std::optional<std::string_view> open_body(std::string_view stored, Sequence sequence);

}  // namespace sluice
