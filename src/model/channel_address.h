#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "model/names.h"

namespace sluice {

// SQS's name for some channels of a queue, or for the queue if the selector is empty.
inline std::string channel_address(std::string_view queue, std::string_view selector) {
  if (selector.empty()) return std::string(queue);
  const std::size_t suffix = is_fifo_name(queue) ? queue.rfind('.') : queue.size();
  if (suffix == queue.size() && is_fifo_name(selector)) {
    throw std::runtime_error("SQS cannot name a standard queue's channel that ends in .fifo; use a prefix");
  }
  return fmt::format("{}~{}{}", queue.substr(0, suffix), selector, queue.substr(suffix));
}

}  // namespace sluice
