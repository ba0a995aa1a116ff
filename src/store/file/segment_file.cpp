#include "store/file/segment_file.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

namespace sluice {
namespace {

// A file grows by its own size within these bounds, so a log of a few messages stays small.
constexpr std::size_t growth_bytes_min = 64 << 10;
constexpr std::size_t growth_bytes_max = 1 << 20;

// Zero-filling ahead writes every block twice. For larger frames, that costs more than the quicker syncs save.
constexpr std::size_t small_frame_bytes_max = 128 << 10;

constexpr std::size_t search_chunk_bytes = 128 << 10;

}  // namespace

std::optional<SegmentName> SegmentName::parse(std::string_view file_name) {
  std::string_view rest = file_name;
  const auto take = [&rest](auto& number, int base) {
    const char* const stop = std::from_chars(rest.data(), rest.data() + rest.size(), number, base).ptr;
    rest.remove_prefix(std::min<std::size_t>(stop - rest.data() + 1, rest.size()));
  };
  SegmentName name;
  take(name.id, 10);
  take(name.first_frame, 10);
  take(name.salt, 16);
  if (name.file_name() != file_name) return std::nullopt;
  return name;
}

std::string SegmentName::file_name() const { return fmt::format("{:010}-{:020}-{:016x}.log", id, first_frame, salt); }

std::vector<SegmentName> list_segments(FileSystem& file_system, const std::string& directory) {
  std::vector<SegmentName> names;
  for (const std::string& file_name : file_system.list(directory)) {
    if (const auto name = SegmentName::parse(file_name)) names.push_back(*name);
  }
  std::ranges::sort(names, {}, &SegmentName::id);
  return names;
}

SegmentReader::SegmentReader(FileSystem& file_system, const std::string& directory, const SegmentName& name)
    : name_(name), path_(name.path(directory)), file_(file_system.open_for_reading(path_)) {}

std::string SegmentReader::read(std::uint64_t offset, std::size_t bytes) const {
  std::string result(bytes, '\0');
  result.resize(file_->read(offset, result));
  return result;
}

std::optional<FrameLayout> SegmentReader::header_at(std::uint32_t offset) const {
  return header_at(offset, read(offset, frame_header_bytes));
}

std::optional<FrameLayout> SegmentReader::header_at(std::uint32_t offset, std::string_view bytes) const {
  return open_header(bytes, name_.id, offset, name_.salt);
}

std::optional<FrameLayout> SegmentReader::search_from(std::uint32_t offset) const {
  for (std::uint64_t start = offset; start <= UINT32_MAX; start += search_chunk_bytes) {
    const std::string chunk = read(start, search_chunk_bytes);
    for (std::size_t at = 0; at < chunk.size(); at += block_bytes) {
      if (auto found = header_at(static_cast<std::uint32_t>(start + at), std::string_view(chunk).substr(at)))
        return found;
    }
    if (chunk.size() < search_chunk_bytes) break;
  }
  return std::nullopt;
}

std::vector<StoredFrame> SegmentReader::read_frames(std::uint32_t offset, std::uint32_t end,
                                                    std::uint32_t bytes_wanted) const {
  std::vector<StoredFrame> frames;
  const std::uint32_t start = offset;
  std::optional<FrameLayout> layout = header_at(offset);
  while (offset < end && (frames.empty() || offset - start < bytes_wanted)) {
    if (!layout) throw_damaged(offset, "a frame's header is unreadable");
    // Each read includes the next frame's header.
    StoredFrame frame{offset, read(offset, std::size_t{layout->frame_bytes} + frame_header_bytes)};
    if (frame.bytes.size() < layout->frame_bytes) throw_damaged(offset, "the file ends within a frame");
    if (!layout->matches_facts(frame.facts())) throw_damaged(offset, "a frame's facts fail their checksum");

    const std::uint32_t frame_bytes = layout->frame_bytes;
    offset = layout->end();
    layout = header_at(offset, std::string_view(frame.bytes).substr(frame_bytes));
    frame.bytes.resize(frame_bytes);
    frames.push_back(std::move(frame));
  }
  return frames;
}

void SegmentReader::throw_damaged(std::uint32_t offset, std::string_view cause) const {
  throw StoreDamaged(fmt::format("{} is damaged at offset {}: {}", path_, offset, cause));
}

SegmentWriter::SegmentWriter(FileSystem& file_system, const std::string& path)
    : file_(file_system.open_for_writing(path)), file_bytes_(file_->size()) {}

void SegmentWriter::write(std::uint32_t offset, std::string_view frame, bool thrifty) {
  file_->write(offset, frame);
  if (const std::uint64_t end = offset + frame.size(); end > file_bytes_) {
    file_bytes_ = end;
    if (!thrifty && frame.size() <= small_frame_bytes_max) write_zeros_ahead();
  }
}

// A sync over blocks written before has no metadata to commit, which makes it about twice as quick.
void SegmentWriter::write_zeros_ahead() {
  alignas(block_bytes) static std::array<char, growth_bytes_max> zeros;  // Not const, to stay out of the binary.
  const std::size_t bytes = std::clamp<std::size_t>(file_bytes_, growth_bytes_min, growth_bytes_max);
  try {
    file_->write(file_bytes_, {zeros.data(), bytes});
    file_bytes_ += bytes;
  } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): a disk with room for just the frame still takes it.
  }
}

}  // namespace sluice
