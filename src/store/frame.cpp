#include "store/frame.h"

#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include <boost/endian/conversion.hpp>
#include <xxhash.h>
#ifdef SLUICE_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>  // Makes the same calls use the widest vectors that the processor has.
#endif

#include "base/check.h"
#include "store/log.h"
#include "store/too_new.h"

namespace sluice {
namespace {

// A little-endian integer at a fixed place.
template <class Number, std::size_t at>
struct Field {
  static constexpr std::size_t end = at + sizeof(Number);

  static Number get(std::string_view bytes) {
    return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::little>(
        reinterpret_cast<const unsigned char*>(bytes.data() + at));
  }
  static void put(char* bytes, Number value) {
    boost::endian::endian_store<Number, sizeof(Number), boost::endian::order::little>(
        reinterpret_cast<unsigned char*>(bytes + at), value);
  }
};

namespace header_field {
using Checksum = Field<std::uint64_t, 0>;
using Number = Field<std::uint64_t, 8>;
using Segment = Field<std::uint32_t, 16>;
using Offset = Field<std::uint32_t, 20>;
using OldestSegment = Field<std::uint32_t, 24>;
using FactsOffset = Field<std::uint32_t, 28>;
using FactsBytes = Field<std::uint32_t, 32>;
using FrameBytes = Field<std::uint32_t, 36>;
using Time = Field<std::int64_t, 40>;
using BodiesChecksum = Field<std::uint64_t, 48>;
using FactsChecksum = Field<std::uint64_t, 56>;
static_assert(FactsChecksum::end == frame_header_bytes);
}  // namespace header_field

namespace body_field {
using Checksum = Field<std::uint64_t, 0>;
using Encoding = Field<std::uint8_t, 8>;
static_assert(Encoding::end == body_prefix_bytes);
}  // namespace body_field

constexpr std::uint8_t plain_encoding = 0;

// A builder keeps its memory from frame to frame, but not what a rare huge frame took.
constexpr std::size_t builder_bytes_kept_max = 8 << 20;

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t header_checksum(std::string_view frame, std::uint64_t salt) {
  return checksum(frame.substr(0, frame_header_bytes).substr(header_field::Checksum::end), salt);
}

std::uint64_t body_checksum(std::string_view stored, Sequence sequence) {
  return checksum(stored.substr(body_field::Checksum::end), sequence);
}

std::string_view facts_of(std::string_view frame) {
  return frame.substr(header_field::FactsOffset::get(frame), header_field::FactsBytes::get(frame));
}

}  // namespace

std::string_view Frame::facts() const { return facts_of(bytes()); }

std::string_view StoredFrame::facts() const { return facts_of(bytes); }

FrameBuilder::FrameBuilder(std::uint32_t alignment) : alignment_(alignment) { require(std::has_single_bit(alignment)); }

void FrameBuilder::begin(SegmentId segment, std::uint32_t offset) {
  require(offset % alignment_ == 0);
  segment_ = segment;
  offset_ = offset;
  bytes_.assign(frame_header_bytes, '\0');
  if (bytes_.capacity() > builder_bytes_kept_max) bytes_.shrink_to_fit();
}

BodyPlace FrameBuilder::add_body(Sequence sequence, std::string_view body) {
  const std::size_t start = bytes_.size();
  require(start >= frame_header_bytes);
  std::array<char, body_prefix_bytes> prefix{};
  body_field::Encoding::put(prefix.data(), plain_encoding);
  bytes_.append(prefix.data(), prefix.size()).append(body);

  const std::string_view stored = bytes().substr(start);
  body_field::Checksum::put(&bytes_[start], body_checksum(stored, sequence));
  return {segment_, static_cast<std::uint32_t>(offset_ + start), static_cast<std::uint32_t>(stored.size())};
}

bool FrameBuilder::has_bodies() const { return bytes_.size() > frame_header_bytes; }

Frame FrameBuilder::seal(const FrameHeader& header, std::string_view facts) {
  require(header.segment == segment_ && header.offset == offset_ && bytes_.size() >= frame_header_bytes);
  const std::size_t used = bytes_.size() + facts.size();
  const std::size_t size = (used + alignment_ - 1) / alignment_ * alignment_;
  require(offset_ + size <= std::numeric_limits<std::uint32_t>::max());

  // Caches keep frames for long, so each is copied once into memory of exactly its size.
  Frame frame;
  frame.header_ = header;
  frame.bytes_ = allocate_aligned(size, alignment_);
  frame.size_ = size;
  char* const out = frame.bytes_.get();
  const std::string_view bodies = bytes().substr(frame_header_bytes);
  bodies.copy(out + frame_header_bytes, bodies.size());
  facts.copy(out + bytes_.size(), facts.size());
  std::memset(out + used, 0, size - used);

  header_field::Number::put(out, header.number);
  header_field::Segment::put(out, header.segment);
  header_field::Offset::put(out, header.offset);
  header_field::OldestSegment::put(out, header.oldest_segment);
  header_field::FactsOffset::put(out, static_cast<std::uint32_t>(bytes_.size()));
  header_field::FactsBytes::put(out, static_cast<std::uint32_t>(facts.size()));
  header_field::FrameBytes::put(out, static_cast<std::uint32_t>(size));
  header_field::Time::put(out, to_millis(header.time));
  header_field::BodiesChecksum::put(out, checksum(bodies, header.salt));
  header_field::FactsChecksum::put(out, checksum(facts, header.salt));
  header_field::Checksum::put(out, header_checksum(frame.bytes(), header.salt));
  return frame;
}

std::optional<std::string_view> open_body(std::string_view stored, Sequence sequence) {
  if (stored.size() < body_prefix_bytes) return std::nullopt;
  if (body_field::Checksum::get(stored) != body_checksum(stored, sequence)) return std::nullopt;
  if (body_field::Encoding::get(stored) != plain_encoding) throw StoreTooNew("the encoding of a message's body");
  return stored.substr(body_prefix_bytes);
}

bool FrameLayout::matches_facts(std::string_view facts) const {
  return facts.size() == facts_bytes && checksum(facts, header.salt) == facts_checksum;
}

bool FrameLayout::matches_frame(std::string_view frame) const {
  return frame.size() == frame_bytes && matches_facts(frame.substr(facts_offset, facts_bytes)) &&
         checksum(frame.substr(0, facts_offset).substr(frame_header_bytes), header.salt) == bodies_checksum;
}

std::optional<FrameLayout> open_header(std::string_view bytes, SegmentId segment, std::uint32_t offset,
                                       std::uint64_t salt) {
  if (bytes.size() < frame_header_bytes) return std::nullopt;
  if (header_field::Segment::get(bytes) != segment || header_field::Offset::get(bytes) != offset) return std::nullopt;
  if (header_field::Checksum::get(bytes) != header_checksum(bytes, salt)) return std::nullopt;
  const FrameLayout layout{
      .header = {.number = header_field::Number::get(bytes),
                 .segment = segment,
                 .offset = offset,
                 .salt = salt,
                 .oldest_segment = header_field::OldestSegment::get(bytes),
                 .time = from_millis(header_field::Time::get(bytes))},
      .facts_offset = header_field::FactsOffset::get(bytes),
      .facts_bytes = header_field::FactsBytes::get(bytes),
      .frame_bytes = header_field::FrameBytes::get(bytes),
      .bodies_checksum = header_field::BodiesChecksum::get(bytes),
      .facts_checksum = header_field::FactsChecksum::get(bytes),
  };
  const bool parts_fit = layout.facts_offset >= frame_header_bytes &&
                         std::uint64_t{layout.facts_offset} + layout.facts_bytes <= layout.frame_bytes;
  if (!parts_fit || layout.end() <= offset) return std::nullopt;
  return layout;
}

std::shared_ptr<char> allocate_aligned(std::size_t bytes, std::size_t alignment) {
  // Aligned by hand: glibc's aligned_alloc leaves slivers that fragment the heap when sizes vary.
  std::size_t room = bytes + alignment - 1;
  const auto block = std::make_shared_for_overwrite<char[]>(room);
  void* start = block.get();
  return {block, static_cast<char*>(std::align(alignment, bytes, start, room))};
}

}  // namespace sluice
