#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "broker/backend.h"
#include "broker/messages.h"

namespace sluice {

// Turns a partition's messages into deliveries, with receipts for those that were leased. It leaves out damaged ones.
void add_deliveries(std::vector<Delivery>& deliveries, Backend& backend, const Queue& queue, std::uint32_t partition,
                    pb::Reply& reply);

// The short key under which a FIFO queue remembers an id.
std::string hash_id(std::string_view scope, std::string_view id);

}  // namespace sluice
