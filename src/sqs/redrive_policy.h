#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "broker/catalog.h"
#include "sqs/call.h"

// RedrivePolicy, which names a queue's dead-letter queue, and RedriveAllowPolicy, by which that one may refuse.

namespace sluice::sqs {

constexpr std::string_view redrive_policy = "RedrivePolicy";
constexpr std::string_view redrive_allow_policy = "RedriveAllowPolicy";

// These throw on a malformed value. An empty one unsets.
void write_redrive_policy(const Options& options, std::string_view text, pb::QueueDefinition& definition);
void write_redrive_allow_policy(const Options& options, std::string_view text, pb::QueueDefinition& definition);

// Throws unless the queue that a RedrivePolicy names, if any, exists, takes this queue's dead letters, and is one that
// the caller may send to.
void check_dead_letter_queue(const Call& call, const pb::QueueDefinition& source);

// The same without a caller, for queues that may not be in the catalog yet.
using FindDefinition = std::function<std::optional<pb::QueueDefinition>(const std::string& name)>;
void check_dead_letter_queue(const Options& options, const pb::QueueDefinition& source, const FindDefinition& find);

// The queues whose dead letters go to `target`, in name order.
std::vector<QueuePtr> dead_letter_sources(const Catalog& catalog, const Queue& target, std::string_view after);

}  // namespace sluice::sqs
