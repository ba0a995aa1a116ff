#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "schema/format_level.h"
#include "store/frame.h"

// Scanners read a store without changing it, even while servers write it. Unlike recovery, they go on past damage.
// Every call blocks, and throws StoreError on failure.

namespace sluice {

// For as long as it lives, no server frees a segment that it may read.
class LogScanner {
 public:
  struct Entry {
    FrameHeader header;
    std::uint32_t frame_bytes = 0;
    std::string facts;
  };

  virtual ~LogScanner() = default;

  // Looks for what has been written since the last call. Call it before the first frame is read.
  virtual void refresh() = 0;

  // The next intact frame, starting at the oldest live segment, or nothing at the end.
  virtual std::optional<Entry> next() = 0;

  // The bytes at each place, unchecked, and short where the log lacks them. Places in the log's order are read fastest.
  virtual std::vector<std::string> read_bodies(std::span<const BodyPlace> places) = 0;

  // About how much is left to read.
  [[nodiscard]] virtual std::uint64_t bytes() const = 0;

  // One line for each place where frames are missing or unreadable.
  [[nodiscard]] const std::vector<std::string>& damage() const { return damage_; }

 protected:
  // Reports the frames from next_frame_ until `frame` as lost.
  void skip_to(std::uint64_t frame, const std::string& where);

  std::uint64_t next_frame_ = 1;
  std::vector<std::string> damage_;
};

class StoreScanner {
 public:
  struct Loss {
    std::string log;
    std::string line;
  };

  virtual ~StoreScanner() = default;

  // The logs are among these names. A later call may find more.
  virtual std::vector<std::string> names() = 0;

  // This scanner outlives the result.
  virtual std::unique_ptr<LogScanner> scan(const std::string& log) = 0;

  // What to call the log in a report.
  [[nodiscard]] virtual std::string place_of(const std::string& log) const = 0;

  // The logs that end earlier than the store says, where their own scanners cannot tell.
  virtual std::vector<Loss> find_lost_ends() { return {}; }

  // It covers every frame that has been read so far.
  virtual FormatLevel format_level() = 0;
};

}  // namespace sluice
