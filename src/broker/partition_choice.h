#pragma once

#include <cstdint>
#include <vector>

#include "broker/backend.h"
#include "broker/messages.h"

namespace sluice {

// The partitions that a poll asks, in order. Only a short poll without a selector leaves any out.
std::vector<std::uint32_t> choose_partitions(const Queue& queue, const Poll& poll, Backend& chance);

}  // namespace sluice
