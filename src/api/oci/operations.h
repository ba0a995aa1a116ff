#pragma once

#include "base/task.h"
#include "http/message.h"
#include "oci/call.h"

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

// queues.cpp
Task<http::Response> create_queue(Call& call);
Task<http::Response> get_queue(Call& call);
Task<http::Response> list_queues(Call& call);
Task<http::Response> update_queue(Call& call);
Task<http::Response> change_queue_compartment(Call& call);
Task<http::Response> delete_queue(Call& call);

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
