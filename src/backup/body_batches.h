#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "store/scanner.h"

namespace sluice {

// Gives the stored bytes at a list of places in turn, and reads them a few megabytes at a time.
class BodyBatches {
 public:
  BodyBatches(LogScanner& log, std::vector<BodyPlace> places) : log_(log), places_(std::move(places)) {}

  // Call it at most once for each place.
  std::string next();

 private:
  LogScanner& log_;
  const std::vector<BodyPlace> places_;
  std::size_t places_read_ = 0;
  std::vector<std::string> batch_;
  std::size_t given_ = 0;  // Of the batch.
};

}  // namespace sluice
