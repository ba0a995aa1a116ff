#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/log.h"

namespace sluice {

// Passes every call on, for a test to override the few that it cares about. read_bodies goes through read_body.
class ForwardingLog : public Log {
 public:
  explicit ForwardingLog(std::unique_ptr<Log> log) : log_(std::move(log)) {}

  [[nodiscard]] std::uint32_t alignment() const override { return log_->alignment(); }
  LogState recover(const Replay& replay) override { return log_->recover(replay); }
  void append(const Frame& frame) override { log_->append(frame); }
  void release_before(SegmentId oldest) override { log_->release_before(oldest); }
  void reserve(std::uint64_t bytes) override { log_->reserve(bytes); }
  [[nodiscard]] std::uint64_t reserved() const override { return log_->reserved(); }
  void set_aside(MessageId message, std::string_view stored) override { log_->set_aside(message, stored); }
  std::string read_body(BodyPlace place) override { return log_->read_body(place); }

  [[nodiscard]] bool distant() const override { return log_->distant(); }

  bool read_at_once(SegmentId segment, std::uint32_t offset, std::span<char> into) override {
    return log_->read_at_once(segment, offset, into);
  }

  std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                       std::uint32_t bytes_wanted) override {
    return log_->read_frames(segment, offset, end, bytes_wanted);
  }

 private:
  std::unique_ptr<Log> log_;
};

}  // namespace sluice
