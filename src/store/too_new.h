#pragma once

#include <string_view>

#include <fmt/format.h>

#include "store/log.h"

namespace sluice {

// The data is sound, but only a newer Sluice can read it. Never treat this as damage.
class StoreTooNew : public StoreError {
 public:
  // For data that states its level.
  StoreTooNew(std::string_view what, std::uint64_t level)
      : StoreError(fmt::format("{} has format level {}, and needs a newer Sluice: this one reads up to level {}", what,
                               level, newest_format_level)) {}

  // For data that passes its checksum, but is of a kind that this build does not know.
  explicit StoreTooNew(std::string_view what)
      : StoreError(
            fmt::format("{} is of format level {} or above, and needs a newer Sluice: this one reads up to level {}",
                        what, newest_format_level + 1, newest_format_level)) {}
};

}  // namespace sluice
