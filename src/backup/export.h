#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backup/image.h"

namespace sluice {

struct Exported {
  std::uint64_t queues = 0;
  std::uint64_t messages = 0;
  std::vector<std::string> left_out;  // One line for each message whose body is damaged.
};

// Reads and checks the body of every message, and hands all that is sound to `sink`. Bodies stay opaque.
Exported export_image(Image& image, const PartSink& sink, const Progress& progress);

}  // namespace sluice
