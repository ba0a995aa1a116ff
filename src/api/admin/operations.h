#pragma once

#include "api/admin/call.h"

namespace sluice::admin {

// server.cpp
Task<json::object> get_server(const Call& call);
Task<json::object> list_nodes(const Call& call);

// audit.cpp
Task<json::object> list_audit_entries(const Call& call);

// descriptions.cpp
Task<json::object> get_description(const Call& call);
std::string describe_model_for_console();

// import.cpp
Task<json::object> import_messages(const Call& call);

// history.cpp
Task<json::object> get_history(const Call& call);

// keys.cpp
Task<json::object> list_keys(const Call& call);
Task<json::object> create_key(const Call& call);
Task<json::object> revoke_key(const Call& call);

// new_key.cpp
// The key that the request's body describes, without a secret. Throws Error.
pb::AccessKey read_new_key(const Call& call);

// counts.cpp
Task<json::object> count_messages(const Call& call);
Task<std::uint64_t> count_held(Broker& broker, QueuePtr queue, Selector selector);  // In any state.

// purge_everywhere.cpp
// The queues that it would purge. Throws Error unless the caller may purge them all.
std::vector<QueuePtr> queues_purged_everywhere(const Call& call, const QueuePtr& queue);
Task<json::object> purge_everywhere(const Call& call, QueuePtr queue);

// queues.cpp
Task<json::object> list_queues(const Call& call);
Task<json::object> get_queue(const Call& call);
Task<json::object> purge_queue(const Call& call);
json::object describe_counts(const pb::Counts& counts, bool of_channel);

// topics.cpp
Task<json::object> list_topics(const Call& call);
Task<json::object> list_subscriptions(const Call& call);
Task<json::object> describe_topic_or_subscription(const Call& call, QueuePtr queue);
json::object describe_cause(pb::Failure::Cause cause);

// As api::find_permitted_channels, for a name with the topic's mark.
QueuePtr find_topic_or_subscription(const Call& call, std::string_view name, auth::Access access,
                                    const Selector& selector);

// The subscriptions that name a queue.
struct Subscribers {
  std::vector<QueuePtr> feeding;
  std::vector<QueuePtr> dead_lettering;
};
Subscribers subscribers_of(const Catalog& catalog, const Queue& queue);

// channels.cpp
Task<json::object> rank_channels(const Call& call);
Task<json::object> list_rules(const Call& call);
Task<json::object> change_rule(const Call& call);

// messages.cpp
Task<json::object> peek_messages(const Call& call);

// waits.cpp
Task<json::object> explain_waits(const Call& call);

// interventions.cpp
Task<json::object> remove_message(const Call& call);
Task<json::object> release_message(const Call& call);
Task<json::object> release_channels(const Call& call);
Task<json::object> redrive_message(const Call& call);

// redrives.cpp
// The queue or subscription that the query's `destination` names, or null. Throws unless the caller may move these
// channels there.
QueuePtr read_destination(const Call& call, const Queue& source, const Selector& selector);
Task<json::object> list_redrives(const Call& call);
Task<json::object> start_redrive(const Call& call);
Task<json::object> cancel_redrive(const Call& call);

}  // namespace sluice::admin
