#pragma once

#include <string>
#include <vector>

#include "catalog/catalog.h"

// How queues relate: a queue and its hidden ones, a dead-letter queue and its sources.
//
// Users know a hidden queue by a name under its owner's: orders:dead-letters, orders:group-7,
// orders:group-7:dead-letters.

namespace sluice {

// Empty if its owner has been deleted.
std::string public_name(const Catalog& catalog, const Queue& queue);
std::string public_group_name(std::string_view owner, QueueId group);

// The queue, and after it every hidden one under it.
std::vector<QueuePtr> family_of(const Catalog& catalog, const QueuePtr& queue);

// Wherever the messages sent to this queue can come to lie: its family, and each dead-letter queue that those lead to.
// A queue comes after one that fills it. It stops soon after it has more than `limit`.
std::vector<QueuePtr> downstream_of(const Catalog& catalog, const QueuePtr& queue, std::size_t limit);

// The queues whose dead letters come to this one, in name order, from the first whose name follows `after`.
std::vector<QueuePtr> sources_of(const Catalog& catalog, const Queue& queue, std::string_view after = {});

}  // namespace sluice
