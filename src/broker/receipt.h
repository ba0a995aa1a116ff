#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"

namespace sluice {

// Names one delivery. It is signed, so it can be trusted on any node, even after its message is gone.
struct Receipt {
  PartitionId partition = 0;
  Sequence sequence = 0;
  MessageId id = 0;
  Instant received_at;
  Instant first_lease_end;
  std::uint32_t receives = 0;
};

std::string sign(const Receipt& receipt, std::string_view key);

// Returns nullopt unless `text` was signed with this key.
std::optional<Receipt> verify_receipt(std::string_view text, std::string_view key);

}  // namespace sluice
