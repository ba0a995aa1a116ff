#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// How often, how fast and as what an HTTP endpoint is called.

namespace sluice {

struct RetryPolicy {
  enum class Backoff { linear, arithmetic, geometric, exponential };

  std::uint32_t min_seconds = 20;
  std::uint32_t max_seconds = 20;
  std::uint32_t retries = 3;
  std::uint32_t retries_at_max = 0;
  std::uint32_t retries_at_once = 0;
  std::uint32_t retries_at_min = 0;
  Backoff backoff = Backoff::linear;

  // The wait after this many attempts have failed, from 1. Nothing if there is no retry left.
  [[nodiscard]] std::optional<Millis> delay_after(std::uint32_t failures) const;
};

struct DeliveryPolicy {
  enum class Owner { topic, subscription };

  // Empty text sets nothing. Throws InvalidInput.
  static DeliveryPolicy parse(std::string_view text, Owner owner);

  // The form that reads back, of a text that parse takes.
  static std::string normalize(std::string_view text, Owner owner);

  // A subscription's, with what its topic's decides.
  [[nodiscard]] DeliveryPolicy under(const DeliveryPolicy& topics) const;

  // The attribute EffectiveDeliveryPolicy.
  [[nodiscard]] std::string effective_text(Owner owner) const;

  [[nodiscard]] std::string_view content_type_header() const;

  // Whether only a raw subscription may have its content type.
  [[nodiscard]] bool needs_raw_delivery() const;

  std::optional<RetryPolicy> retry;
  std::optional<std::uint32_t> receives_per_second_max;
  std::string content_type;
  bool forbids_overrides = false;  // Only a topic's.
};

}  // namespace sluice
