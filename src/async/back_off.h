#pragma once

#include <algorithm>
#include <utility>

#include "base/time.h"

namespace sluice {

// Exponential back-off, so that a disk which keeps failing is not hammered.
class BackOff {
 public:
  static constexpr Millis first{250};
  static constexpr Millis longest{8000};

  Millis next() { return std::exchange(pause_, std::min(2 * pause_, longest)); }
  void reset() { pause_ = first; }

 private:
  Millis pause_ = first;
};

}  // namespace sluice
