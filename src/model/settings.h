#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/attribute.h"
#include "schema/stored/catalog.pb.h"

// The one table of queue settings. The SQS API, the config file, the command line and the console all read it.

namespace sluice {

struct Setting {
  std::string_view name;  // The SQS attribute name. The config file also takes it in snake case.
  Codec<pb::QueueDefinition> codec;
  std::string (*when_unset)(const pb::QueueDefinition&) = nullptr;  // Gives the default value, if there is one.
  bool fifo_only = false;
  bool fixed_at_creation = false;
  FormField form;
  FormatLevel level = first_format_level;  // The format level that introduced it.
};

constexpr std::string_view kms_key_attribute = "KmsMasterKeyId";
constexpr std::string_view managed_sse_attribute = "SqsManagedSseEnabled";

std::span<const Setting> all_settings();

// Throws InvalidInput if the settings conflict with each other, or with the existing queue's partition count.
void check_settings(const pb::QueueDefinition& queue);

// Throws InvalidInput if the change would put an existing queue's channels in other partitions.
void check_channels_stay_put(const pb::Settings& before, const pb::Settings& after);

}  // namespace sluice
