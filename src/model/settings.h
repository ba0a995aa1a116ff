#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "schema/catalog.pb.h"
#include "sqs/api.h"
#include "sqs/errors.h"

// The attributes of a queue that can be set.

namespace sluice::sqs {

// One attribute, as a request gives it. The readers throw on a bad value.
struct Assignment {
  const Options& options;
  std::string_view name;
  std::string_view value;

  [[nodiscard]] Error invalid(std::string_view wanted) const;
  [[nodiscard]] std::uint64_t number(std::uint64_t low, std::uint64_t high) const;
  [[nodiscard]] bool boolean() const;

  // True for `on` and false for `off`.
  [[nodiscard]] bool either(std::string_view off, std::string_view on) const;
};

struct Setting {
  std::string_view name;
  std::optional<std::string> (*read)(const pb::QueueDefinition&);  // Nothing while it is unset.
  void (*write)(pb::QueueDefinition&, const Assignment&);
  std::string (*when_unset)(const pb::QueueDefinition&) = nullptr;
  bool fifo_only = false;
};

constexpr std::string_view kms_key_attribute = "KmsMasterKeyId";
constexpr std::string_view managed_sse_attribute = "SqsManagedSseEnabled";

std::span<const Setting> all_settings();

// Throws if the values, each valid alone, do not suit each other or the queue that exists.
void check_settings(const pb::QueueDefinition& queue);

}  // namespace sluice::sqs
