#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/file/segment_file.h"
#include "store/scanner.h"

namespace sluice {

// Reads a log's files. For as long as it lives, a server neither reuses nor removes one.
class FileLogScanner final : public LogScanner {
 public:
  FileLogScanner(FileSystem& file_system, std::string directory);

  void refresh() override;
  std::optional<Entry> next() override;
  std::vector<std::string> read_bodies(std::span<const BodyPlace> places) override;
  [[nodiscard]] std::uint64_t bytes() const override;

 private:
  const SegmentReader& open(const SegmentName& name);
  std::deque<FrameLayout> frames_in(std::size_t index, std::uint32_t offset);
  void skip_spares();
  bool survey_next_segment();

  FileSystem& file_system_;
  const std::string directory_;
  const std::unique_ptr<FileLock> lock_;
  std::optional<SegmentReader> reader_;

  std::vector<SegmentName> names_;  // Oldest first.
  std::size_t unsurveyed_ = 0;      // An index into names_.
  std::deque<FrameLayout> ahead_;   // Unread frames of names_[unsurveyed_ - 1].
  SegmentId segment_ = 0;           // The last segment surveyed. offset_ is how far it has been read.
  std::uint32_t offset_ = 0;
};

}  // namespace sluice
