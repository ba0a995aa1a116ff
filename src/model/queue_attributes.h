#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/settings.h"
#include "schema/format_level.h"

// Reads and writes a queue's settings as attributes: a JSON object whose values are all strings.

namespace sluice {

// A queue with the default settings, not yet in the catalog.
pb::QueueDefinition default_definition(std::string_view name);

// Throws InvalidInput unless a queue of this kind has the setting.
const Setting& find_setting(std::string_view name, const pb::QueueDefinition& queue);

// The setting's value, or its default if it is unset.
std::optional<std::string> value_in_effect(const Setting& setting, const pb::QueueDefinition& queue);

// The settings that are set.
json::object attributes_of_queue(const pb::QueueDefinition& queue);

// Throws InvalidInput on a bad name or value. Conflicts between values are left to check_settings.
void write_attributes(const Location& here, const json::object& attributes, pb::QueueDefinition& definition);

// Throws InvalidInput if `attributes`, which write_attributes has passed, would give the queue a Policy that fails
// open. Only the API checks this: a policy that is stored or declared must load.
void check_new_policy(const Location& here, const json::object& attributes, const pb::QueueDefinition& before,
                      FormatLevel level);

// The first of these attributes whose value is not the one in effect.
std::optional<std::string> find_differing_attribute(const Location& here, const json::object& attributes,
                                                    const pb::QueueDefinition& definition);

// A queue keeps as text the settings that no shard reads, such as its policies. Storing "" removes one.
std::optional<std::string> stored_attribute(const pb::QueueDefinition& definition, std::string_view name);
void store_attribute(pb::QueueDefinition& definition, std::string_view name, std::string_view value);

// Returns nullopt unless the text is a JSON object.
std::optional<json::object> parse_document(std::string_view text);

}  // namespace sluice
