#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ids.h"
#include "schema/format_level.h"
#include "store/frame.h"
#include "store/write_outcome.h"

namespace sluice {

// An I/O failure or damage. The text is one line that names the file or table and the cause.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Recovery found acknowledged data missing or altered. Trying again will not help.
class StoreDamaged : public StoreError {
 public:
  using StoreError::StoreError;
};

// The disk or a quota has no room for a write.
class StoreFull : public StoreError {
 public:
  using StoreError::StoreError;
};

// Another process has written the log, or taken it over. The call certainly took no effect.
class Fenced : public StoreError {
 public:
  using StoreError::StoreError;
};

struct SegmentSize {
  SegmentId id = 0;
  std::uint32_t bytes = 0;  // Where its last frame ends.
};

// What recovery found.
struct LogState {
  std::uint64_t next_frame = 1;
  SegmentId next_segment = 1;              // Writing goes on in a new segment, under a new salt.
  Instant time;                            // The last frame's.
  std::vector<SegmentSize> segments;       // Oldest first, from the oldest that the last frame names.
  std::optional<std::uint64_t> open_salt;  // If set, writing may instead go on in the last segment, under this salt.
};

// One frame read back, for the cleaner.
struct StoredFrame {
  std::uint32_t offset = 0;
  std::string bytes;  // The whole frame. Bodies are unchecked; open_body checks one.
  std::string_view facts() const;

  // `at` is an offset in the segment, not in the frame.
  std::string_view body_at(std::uint32_t at, std::uint32_t size) const {
    return std::string_view(bytes).substr(at - offset, size);
  }
};

// What came of reading several bodies.
struct BodiesRead {
  explicit BodiesRead(std::size_t count, std::string failure = {}) : bodies(count), error(std::move(failure)) {}

  // The bytes at each place, unchecked. Empty where the store found damage, and nullopt where it could not read.
  std::vector<std::optional<std::string>> bodies;
  std::string error;  // Why, if any is nullopt.
};

// A numbered series of frames, in segments. Every call blocks, and throws StoreError on failure.
// recover, the appends, release_before and reserve come one at a time. Reads may come from any others meanwhile.
class Log {
 public:
  using Replay = std::function<void(SegmentId segment, std::string_view facts)>;

  virtual ~Log() = default;

  // Frames start at multiples of this many bytes.
  [[nodiscard]] virtual std::uint32_t alignment() const = 0;

  // Replays the facts of every frame kept, in order. All that it replays is durable. Call it before any other method,
  // and again after a failed append. A log that was never written is empty, and this creates no files for it.
  virtual LogState recover(const Replay& replay) = 0;

  // Replaces recover for the catalog, which every node appends to. Replays the new frames, or all if the last one seen
  // is gone. It takes no ownership, so an append throws Fenced if another node appended first.
  virtual LogState follow(const Replay& replay) { return recover(replay); }

  // Throws Fenced unless the last frame that this process knows is still the last, and durable.
  virtual void confirm() {}

  // On return the frame survives a power cut. After a throw it may or may not: recover, and never retry.
  // A frame at offset 0 opens its segment.
  virtual void append(const Frame& frame) = 0;

  // Begins the same append without blocking, and calls back later on the caller's loop. It returns false, and never
  // calls back, if this frame or this store takes a call that blocks.
  virtual bool begin_append(const Frame& /*frame*/, WriteEnded /*ended*/) { return false; }

  // Allows reuse of older segments. A durable frame must name this or a later one as oldest, and no reader may remain.
  virtual void release_before(SegmentId oldest) = 0;

  // Tries to hold this much room for appends that would otherwise find the store full.
  virtual void reserve(std::uint64_t /*bytes*/) {}

  // How much is reserved now. A store without a reserve reports the maximum.
  [[nodiscard]] virtual std::uint64_t reserved() const { return UINT64_MAX; }

  // Saves a damaged body's bytes for an operator to inspect. Like a read, it may come from any thread.
  virtual void set_aside(MessageId /*message*/, std::string_view /*stored*/) {}

  // The bytes at `place`, unchecked.
  virtual std::string read_body(BodyPlace place) = 0;

  // Reads the bodies at `places`, in as few round trips as it can. It reports a failure instead of throwing it.
  virtual BodiesRead read_bodies(std::span<const BodyPlace> places);

  // Whether each read costs a round trip, so that it pays to gather reads, and to read ahead.
  [[nodiscard]] virtual bool distant() const { return false; }

  // Fills `into` from that place if it can without blocking, as from the page cache. It never throws.
  virtual bool read_at_once(SegmentId /*segment*/, std::uint32_t /*offset*/, std::span<char> /*into*/) { return false; }

  // Reads at least one frame, starting at `offset` and stopping at `end` or after about `bytes_wanted`.
  virtual std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                               std::uint32_t bytes_wanted) = 0;
};

// Where one installation keeps its logs: a directory, a database or memory.
class Store {
 public:
  virtual ~Store() = default;

  // `name` is "catalog", or "shard-" and a number. The store outlives its logs.
  virtual std::unique_ptr<Log> open_log(std::string_view name) = 0;

  // Durably raises the store to at least this level, in one step, and returns the level that it had. Blocks.
  virtual FormatLevel raise_format_level(FormatLevel level) { return level; }
};

}  // namespace sluice
