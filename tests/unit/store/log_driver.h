#pragma once

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "store/log.h"

namespace sluice {

// Plays the broker's part: numbers frames, places them and salts segments.
class LogDriver {
 public:
  explicit LogDriver(Store& store, std::string_view name = "shard-0")
      : log_(store.open_log(name)), builder_(log_->alignment()) {}

  Log& log() { return *log_; }
  [[nodiscard]] const LogState& state() const { return state_; }
  [[nodiscard]] const FrameHeader& next() const { return next_; }

  // Returns the facts of every frame.
  std::vector<std::string> recover() {
    std::vector<std::string> replayed;
    state_ = log_->recover([&](SegmentId, std::string_view facts) { replayed.emplace_back(facts); });
    next_.number = state_.next_frame;
    next_.segment = state_.next_segment - 1;
    next_.oldest_segment = state_.segments.empty() ? state_.next_segment : state_.segments.front().id;
    start_segment();
    return replayed;
  }

  void start_segment() {
    ++next_.segment;
    next_.offset = 0;
    next_.salt = ++salts_made * 0x9e3779b97f4a7c15;
  }

  // Later frames name this segment as the oldest.
  void keep_from(SegmentId oldest) { next_.oldest_segment = oldest; }

  // The frame has one body, whose sequence is the frame's number.
  BodyPlace append(std::string_view facts, std::string_view body = "body") {
    builder_.begin(next_.segment, next_.offset);
    const BodyPlace place = builder_.add_body(next_.number, body);
    next_.time = from_millis(static_cast<std::int64_t>(next_.number) * 1000);
    const Frame frame = builder_.seal(next_, facts);
    log_->append(frame);
    ++next_.number;
    next_.offset += frame.bytes().size();
    return place;
  }

  // Starts a segment with one frame, and releases all the others.
  BodyPlace append_alone(std::string_view facts, std::string_view body = "body") {
    if (next_.offset > 0) start_segment();
    keep_from(next_.segment);
    const BodyPlace place = append(facts, body);
    log_->release_before(next_.segment);
    return place;
  }

  std::string body(BodyPlace place, Sequence sequence) {
    return std::string(open_body(log_->read_body(place), sequence).value_or("(damaged)"));
  }

 private:
  static inline std::uint64_t salts_made = 0;

  std::unique_ptr<Log> log_;
  FrameBuilder builder_;
  LogState state_;
  FrameHeader next_;
};

class TemporaryDirectory {
 public:
  TemporaryDirectory() { require(::mkdtemp(path_.data()) != nullptr); }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "sluice-test-XXXXXX";
};

}  // namespace sluice
