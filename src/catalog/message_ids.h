#pragma once

#include <string>

#include "catalog/catalog.h"
#include "crypto/uuid.h"
#include "schema/stored/body.pb.h"

namespace sluice {

// A message's UUID: deterministic, and different in every installation. Clients store these, so never change the hash.
Uuid message_uuid(const Catalog& catalog, MessageId id);

// The id that the publisher was given, of a message in a subscription.
std::string published_id(const Catalog& catalog, const pb::Body& body, MessageId id);

}  // namespace sluice
