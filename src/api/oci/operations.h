#pragma once

#include "api/oci/call.h"
#include "async/task.h"
#include "http/message.h"
#include "model/selector.h"

// One function for each operation of the API. Each throws Error, or the broker's Refusal.

namespace sluice::oci {

// messages.cpp
Task<http::Response> put_messages(Call& call);
Task<http::Response> get_messages(Call& call);

// leases.cpp
Task<http::Response> delete_message(Call& call);
Task<http::Response> update_message(Call& call);
Task<http::Response> delete_messages(Call& call);
Task<http::Response> update_messages(Call& call);

// channels.cpp
Task<http::Response> get_stats(Call& call);
Task<http::Response> list_channels(Call& call);

// Parses the channelFilter parameter.
Selector channel_filter(const Call& call);

// queues.cpp
Task<http::Response> create_queue(Call& call);
Task<http::Response> get_queue(Call& call);
Task<http::Response> list_queues(Call& call);
Task<http::Response> update_queue(Call& call);
Task<http::Response> change_queue_compartment(Call& call);
Task<http::Response> delete_queue(Call& call);

// The queue in an admin call's path. Throws unless it exists, and any if-match header holds its etag.
QueuePtr queue_to_change(const Call& call, const Catalog& catalog, Instant now);

// The name for checking grants on a live or recently deleted queue. Otherwise "", which only a grant on * matches.
std::string name_of_queue(const Catalog& catalog, QueueId id);

// Throws if the server already has queues_max queues.
void check_room_for_queue(const CatalogEdit& edit);

// purge.cpp
Task<http::Response> purge_queue(Call& call);

// groups.cpp
Task<http::Response> create_consumer_group(Call& call);
Task<http::Response> get_consumer_group(Call& call);
Task<http::Response> list_consumer_groups(Call& call);
Task<http::Response> update_consumer_group(Call& call);
Task<http::Response> delete_consumer_group(Call& call);

// work_requests.cpp
Task<http::Response> get_work_request(Call& call);
Task<http::Response> list_work_requests(Call& call);
Task<http::Response> list_work_request_errors(Call& call);
Task<http::Response> list_work_request_logs(Call& call);

}  // namespace sluice::oci
