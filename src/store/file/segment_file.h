#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/file/file_system.h"
#include "store/log.h"

namespace sluice {

// The fields of a segment file's name. Frames are checked against them, so a rename atomically invalidates old frames.
struct SegmentName {
  SegmentId id = 0;
  std::uint64_t first_frame = 0;
  std::uint64_t salt = 0;

  static std::optional<SegmentName> parse(std::string_view file_name);
  [[nodiscard]] std::string file_name() const;
  [[nodiscard]] std::string path(const std::string& directory) const { return directory + "/" + file_name(); }
};

// Oldest first.
std::vector<SegmentName> list_segments(FileSystem& file_system, const std::string& directory);

// Reads one segment file, from any number of threads.
class SegmentReader {
 public:
  SegmentReader(FileSystem& file_system, const std::string& directory, const SegmentName& name);

  [[nodiscard]] const SegmentName& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  // Both read less than requested only at the end of the file.
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t bytes) const;
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> into) const { return file_->read(offset, into); }

  [[nodiscard]] bool read_at_once(std::uint64_t offset, std::span<char> into) const {
    return file_->read_at_once(offset, into);
  }

  void drop_cached_pages() const { file_->drop_cached_pages(); }

  // Returns nullopt unless there is an intact header at `offset`. The second form takes the bytes already read there.
  [[nodiscard]] std::optional<FrameLayout> header_at(std::uint32_t offset) const;
  [[nodiscard]] std::optional<FrameLayout> header_at(std::uint32_t offset, std::string_view bytes) const;

  // The first intact header at or after `offset`.
  [[nodiscard]] std::optional<FrameLayout> search_from(std::uint32_t offset) const;

  // As Log::read_frames.
  [[nodiscard]] std::vector<StoredFrame> read_frames(std::uint32_t offset, std::uint32_t end,
                                                     std::uint32_t bytes_wanted) const;

  [[noreturn]] void throw_damaged(std::uint32_t offset, std::string_view cause) const;

 private:
  SegmentName name_;
  std::string path_;
  std::unique_ptr<ReadableFile> file_;
};

// Writes frames to one segment file, which may be new or hold an older segment's bytes.
class SegmentWriter {
 public:
  SegmentWriter(FileSystem& file_system, const std::string& path);

  // With `thrifty`, the file is not zero-filled ahead, so it takes no more disk than the frame needs.
  void write(std::uint32_t offset, std::string_view frame, bool thrifty);
  void sync() { file_->sync(); }

  // As WritableFile::begin_overwrite. Returns false too if the frame would make the file longer.
  bool begin_overwrite(std::uint32_t offset, std::string_view frame, WriteEnded ended) {
    return offset + frame.size() <= file_bytes_ && file_->begin_overwrite(offset, frame, std::move(ended));
  }

 private:
  void write_zeros_ahead();

  std::unique_ptr<WritableFile> file_;
  std::uint64_t file_bytes_;
};

}  // namespace sluice
