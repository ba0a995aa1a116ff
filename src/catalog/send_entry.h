#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "catalog/keyring.h"
#include "schema/stored/body.pb.h"

// How a message enters a queue, whether a client sends it or a subscription delivers it.

namespace sluice {

// What counts toward size limits and capacity: the text, and each attribute's name, type and value.
std::size_t size_of(const pb::Body& body);

// The short key under which a FIFO queue remembers an id.
std::string hash_id(std::string_view scope, std::string_view id);

struct DeduplicationTerms {
  std::string_view scope;       // The id is compared only with those of this scope.
  std::string_view repeat_key;  // Given, it is compared in place of the id.
};

// Fills in all but the channel, which the entry already has, and the delay. On a FIFO queue it gives the body a
// deduplication id if it has none. `key` is null if the body is not to be encrypted.
void fill_entry(pb::Send::Entry& entry, const Queue& queue, pb::Body& body, DeduplicationTerms terms,
                const QueueKey* key);

}  // namespace sluice
