#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/task.h"
#include "broker/catalog.h"
#include "sqs/address.h"
#include "sqs/call.h"

// Reading and changing what the catalog holds about a queue.

namespace sluice::sqs {

using Edit = std::function<void(CatalogEdit&)>;
using DefinitionChange = std::function<void(pb::QueueDefinition&)>;

// Another request may have changed or deleted the queue since this one looked it up.
QueuePtr latest(const CatalogEdit& edit, const Queue& queue);

// Commits what `change` makes of the queue's latest definition. Throws if the address is a channel's.
Task<> change_definition(const Call& call, const Address& address, DefinitionChange change);

// The attributes that are kept as text, beside the broker's settings. Storing "" removes one.
std::optional<std::string> stored_attribute(const pb::QueueDefinition& definition, std::string_view name);
void store_attribute(pb::QueueDefinition& definition, std::string_view name, std::string_view value);

// Nothing unless the text is a JSON object.
std::optional<json::object> parse_document(std::string_view text);

}  // namespace sluice::sqs
