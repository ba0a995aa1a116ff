#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/check.h"
#include "base/loop.h"
#include "oci/operations.h"
#include "oci/paging.h"
#include "oci/queue_model.h"
#include "oci/work_requests.h"

namespace sluice::oci {
namespace {

// A deleted queue's last definition is kept for a while, because the SDKs' waiters read it to see DELETED.
constexpr std::string_view deleted_queue_prefix = "oci/deleted/";

std::string deleted_queue_key(QueueId id) { return fmt::format("{}{}", deleted_queue_prefix, id); }

struct KnownQueue {
  std::shared_ptr<const pb::QueueDefinition> definition;
  Lifecycle state;
};

KnownQueue active_queue(const QueuePtr& queue) { return {{queue, &queue->definition()}, Lifecycle::active}; }

KnownQueue deleted_queue(const std::string& record) {
  auto definition = std::make_shared<pb::QueueDefinition>();
  require(definition->ParseFromString(record));
  return {std::move(definition), Lifecycle::deleted};
}

KnownQueue find_known_queue(const Catalog& catalog, QueueId id, Instant now) {
  if (const QueuePtr queue = catalog.find(id); queue && !queue->hidden()) return active_queue(queue);
  if (const auto record = catalog.record(deleted_queue_key(id), now)) return deleted_queue(*record);
  throw not_found("queue");
}

bool is_sqs_name(std::string_view name) {
  constexpr std::size_t sqs_name_bytes_max = 80;
  return name.size() <= sqs_name_bytes_max &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; });
}

// What SQS clients call the queue. Display names need be neither unique nor plain.
std::string choose_name(const CatalogEdit& edit, const std::string& wanted) {
  if (is_sqs_name(wanted) && !edit.catalog().find(wanted)) return wanted;
  std::string name = fmt::format("oci-{}", edit.next_queue_id());
  for (int attempt = 2; edit.catalog().find(name); ++attempt) {
    name = fmt::format("oci-{}-{}", edit.next_queue_id(), attempt);
  }
  return name;
}

std::function<bool(const KnownQueue&)> read_queue_filter(const Call& call) {
  const auto state = call.query_choice("lifecycleState",
                                       {"CREATING", "UPDATING", "ACTIVE", "DELETING", "DELETED", "FAILED", "INACTIVE"});
  const auto compartment = call.query("compartmentId");
  const auto name = call.query("displayName");
  const auto ocid = call.query("id");
  const auto id = call.ids().parse(Resource::queue, ocid.value_or(""));
  return [=, &call](const KnownQueue& queue) {
    const pb::QueueDefinition& definition = *queue.definition;
    return (!state || state == state_name(queue.state)) && (!ocid || id == definition.id()) &&
           (!name || name == display_name(definition)) &&
           (!compartment || compartment == compartment_of(definition, call.ids()));
  };
}

http::Response queue_page(const Call& call) {
  const Paging paging(call);
  const auto wanted = read_queue_filter(call);
  const bool by_name = call.query_choice("sortBy", {"timeCreated", "displayName"}) == "displayName";
  const bool descending = call.query_choice("sortOrder", {"ASC", "DESC"}).value_or(by_name ? "ASC" : "DESC") == "DESC";

  std::map<std::string, KnownQueue> queues;
  const auto consider = [&](const KnownQueue& queue) {
    const pb::QueueDefinition& definition = *queue.definition;
    if (!wanted(queue)) return;
    queues.insert_or_assign(by_name ? sort_key(display_name(definition), definition.id())
                                    : sort_key(from_millis(definition.created_at()), definition.id()),
                            queue);
  };
  const Catalog& catalog = call.broker().catalog();
  for (const QueuePtr& queue : catalog.all_queues()) {
    if (!queue->hidden()) consider(active_queue(queue));
  }
  for (const pb::Record& record : catalog.records(deleted_queue_prefix, Loop::current().now())) {
    consider(deleted_queue(record.value()));
  }
  return paging.respond(queues, descending, [&](const KnownQueue& queue) {
    return describe_queue_summary(call, *queue.definition, queue.state);
  });
}

}  // namespace

Task<http::Response> create_queue(Call& call) {
  const pb::QueueDefinition wanted = read_new_queue(call.body());
  const Work work = [&wanted](CatalogEdit& edit) {
    if (edit.catalog().queue_count() >= queues_max) {
      throw limit_exceeded(fmt::format("The server already has {} queues, which is the limit.", queues_max));
    }
    pb::QueueDefinition definition = wanted;
    definition.set_name(choose_name(edit, display_name(wanted)));
    return WorkDone{edit.create_queue(std::move(definition)), wanted.oci().compartment_id()};
  };
  co_return co_await do_work(call, pb::OciWorkRequest::CREATE_QUEUE, work);
}

Task<http::Response> delete_queue(Call& call) {
  const QueueId id = call.resource_number(Resource::queue);
  const Work work = [id, &call](CatalogEdit& edit) {
    const KnownQueue queue = find_known_queue(edit.catalog(), id, edit.now());
    if (queue.state == Lifecycle::deleted) throw Error(409, "Conflict", "The queue is already deleted.");
    pb::QueueDefinition last = *queue.definition;
    last.set_modified_at(to_millis(edit.now()));
    last.clear_sqs();
    edit.put_record(deleted_queue_key(id), last.SerializeAsString(), edit.now() + history_retention);
    edit.delete_queue(id);
    return WorkDone{id, compartment_of(last, call.ids())};
  };
  co_return co_await do_work(call, pb::OciWorkRequest::DELETE_QUEUE, work);
}

Task<http::Response> get_queue(Call& call) {
  const KnownQueue queue =
      find_known_queue(call.broker().catalog(), call.resource_number(Resource::queue), Loop::current().now());
  co_return json_response(describe_queue(call, *queue.definition, queue.state));
}

Task<http::Response> list_queues(Call& call) { co_return queue_page(call); }

}  // namespace sluice::oci
