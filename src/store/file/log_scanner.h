#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/file/segment_file.h"

namespace sluice {

// Reads a log's files without changing them, even while a server writes. Unlike recovery, it goes on past damage.
// For as long as it lives, a server neither reuses nor removes a file of this log.
class LogScanner {
 public:
  struct Entry {
    FrameHeader header;
    std::uint32_t frame_bytes = 0;
    std::string facts;
  };

  LogScanner(FileSystem& file_system, std::string directory);

  // Looks for what has been written since the last call. Call it before the first peek.
  void refresh();

  // The next intact frame, starting at the oldest live segment, or null at the end. Only pop advances.
  const Entry* peek();
  void pop() { next_.reset(); }

  // The bytes at `place`, unchecked. The result is short if the file ends early.
  std::string read_body(BodyPlace place);

  // The size of the files that are left to read.
  [[nodiscard]] std::uint64_t bytes() const;

  // One line for each place where frames are missing or unreadable.
  [[nodiscard]] const std::vector<std::string>& damage() const { return damage_; }

 private:
  const SegmentReader& open(const SegmentName& name);
  std::deque<FrameLayout> frames_in(std::size_t index, std::uint32_t offset);
  void skip_spares();
  bool survey_next_segment();
  void skip_to(std::uint64_t frame, const std::string& where);

  FileSystem& file_system_;
  const std::string directory_;
  const std::unique_ptr<FileLock> lock_;
  std::optional<SegmentReader> reader_;

  std::vector<SegmentName> names_;  // Oldest first.
  std::size_t unsurveyed_ = 0;      // An index into names_.
  std::deque<FrameLayout> ahead_;   // Unread frames of names_[unsurveyed_ - 1].
  std::optional<Entry> next_;
  SegmentId segment_ = 0;  // The last segment surveyed. offset_ is how far it has been read.
  std::uint32_t offset_ = 0;
  std::uint64_t next_frame_ = 1;
  std::vector<std::string> damage_;
};

}  // namespace sluice
