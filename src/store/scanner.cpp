#include "store/scanner.h"

#include <fmt/format.h>

namespace sluice {

void LogScanner::skip_to(std::uint64_t frame, const std::string& where) {
  damage_.push_back(frame == next_frame_ + 1
                        ? fmt::format("{}: frame {} is unreadable", where, next_frame_)
                        : fmt::format("{}: frames {} to {} are unreadable", where, next_frame_, frame - 1));
  next_frame_ = frame;
}

}  // namespace sluice
