#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "api/oci/stomp/frame.h"

namespace sluice::stomp {

// Turns a client's bytes into frames, looking at each byte once however they are split. It does no I/O.
class FrameReader {
 public:
  // Consumes `input` up to the end of one frame, or all of it if the frame is incomplete. Throws ProtocolError.
  std::optional<Frame> read(std::string_view& input, Version version);

  // What has been read of the frame that is under way.
  [[nodiscard]] const Frame& partial() const { return frame_; }
  [[nodiscard]] bool between_frames() const { return frame_.command.empty() && (line_.empty() || line_ == "\r"); }
  [[nodiscard]] std::size_t held_bytes() const { return head_bytes_ + line_.size() + frame_.body.capacity(); }

  // The most that the frame under way is expected to reach. It may still grow.
  [[nodiscard]] std::size_t expected_bytes() const;

  // Allocates that much for the body.
  void reserve_body();

 private:
  void read_head(std::string_view& input, Version version);
  void take_line(std::string_view line, Version version);
  void begin_body();
  bool read_body(std::string_view& input);

  Frame frame_;
  std::string line_;
  std::size_t head_bytes_ = 0;
  bool in_body_ = false;
  std::optional<std::size_t> content_length_;
};

}  // namespace sluice::stomp
