#pragma once

#include <optional>
#include <string>

#include "schema/calls.pb.h"
#include "schema/catalog.pb.h"
#include "sqs/call.h"

// A queue's definition, spelled as SQS attributes.

namespace sluice::sqs {

// A queue with SQS's defaults, not yet in the catalog.
pb::QueueDefinition default_definition(std::string_view name);

// Throws on a bad name or value. Whether the values suit each other is for check_settings.
void write_attributes(const Options& options, const json::object& attributes, pb::QueueDefinition& definition);

// The first of these attributes whose value is not the one in effect.
std::optional<std::string> find_differing_attribute(const Options& options, const json::object& attributes,
                                                    const pb::QueueDefinition& definition);

// Leaves out those that are not set. Throws on an unknown name.
json::object read_attributes(const Call& call, const json::array& names, const pb::QueueDefinition& definition,
                             const pb::Counts& counts);

}  // namespace sluice::sqs
