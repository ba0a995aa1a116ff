#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/postgres/database.h"
#include "store/shared_store.h"

namespace sluice::postgres {

// A row for each frame, and one for the log. Every write is one statement that compares and swaps the log's row: its
// owner's random token, and its last frame's number and hash.
class PostgresLog final : public OwnedLog {
 public:
  PostgresLog(Database& writes, Database& reads, std::string name, NodeId node);

  [[nodiscard]] std::uint32_t alignment() const override { return 1; }

  // Takes the log over under a new token, unless another member owns it. No earlier append can commit after that.
  LogState recover(const Replay& replay) override;
  LogState follow(const Replay& replay) override;
  void confirm() override { trim(row_.oldest_segment); }
  void append(const Frame& frame) override;
  void release_before(SegmentId oldest) override;
  void set_aside(MessageId message, std::string_view stored) override;
  std::string read_body(BodyPlace place) override;
  BodiesRead read_bodies(std::span<const BodyPlace> places) override;
  [[nodiscard]] bool distant() const override { return true; }
  std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                       std::uint32_t bytes_wanted) override;
  void give_up() override;
  [[nodiscard]] std::uint64_t last_frame() const override { return last_frame_; }

 private:
  struct Row {
    std::uint64_t token = 0;
    std::uint64_t last_frame = 0;
    std::uint64_t last_hash = 0;
    SegmentId last_segment = 0;
    SegmentId oldest_segment = 1;
    SegmentId kept_from = 1;  // Segments in [kept_from, oldest_segment) are yet to be dropped.
  };
  using Visit = std::function<void(const FrameLayout& frame, std::string_view facts)>;

  Row read_row();
  std::optional<FrameLayout> scan(const Row& row, std::optional<FrameLayout> after, const Visit& visit);
  [[nodiscard]] bool continues(const Row& row);
  void trim(SegmentId oldest);
  [[noreturn]] void refuse_fenced() const;

  Database& writes_;
  Database& reads_;
  const std::string name_;
  const NodeId node_;
  Row row_;  // As this process last saw or wrote it.
  std::optional<FrameLayout> last_;
  std::atomic<std::uint64_t> last_frame_ = 0;
};

}  // namespace sluice::postgres
