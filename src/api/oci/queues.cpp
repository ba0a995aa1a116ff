#include <memory>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/oci/operations.h"
#include "api/oci/queue_model.h"
#include "api/oci/work_requests.h"
#include "async/loop.h"
#include "base/check.h"
#include "model/characters.h"
#include "schema/serialize.h"

namespace sluice::oci {
namespace {

// A deleted queue's last definition is kept for a while, because the SDKs' waiters read it to see DELETED.
constexpr std::string_view deleted_queue_prefix = "oci/deleted/";

std::string deleted_queue_key(QueueId id) { return fmt::format("{}{}", deleted_queue_prefix, id); }

struct KnownQueue {
  std::shared_ptr<const pb::QueueDefinition> definition;
  Lifecycle state;

  [[nodiscard]] std::string etag() const { return make_etag(definition->id(), definition->revision()); }
};

KnownQueue active_queue(const QueuePtr& queue) { return {{queue, &queue->definition()}, Lifecycle::active}; }

KnownQueue deleted_queue(const std::string& record) {
  auto definition = std::make_shared<pb::QueueDefinition>();
  require(definition->ParseFromString(record));
  return {std::move(definition), Lifecycle::deleted};
}

KnownQueue find_known_queue(const Call& call, const Catalog& catalog, Instant now) {
  const QueueId id = call.resource_number(Resource::queue);
  if (const QueuePtr queue = catalog.find(id); queue && !queue->hidden()) {
    call.require(*queue);
    return active_queue(queue);
  }
  const auto record = catalog.record(deleted_queue_key(id), now);
  if (!record) throw not_found("queue");
  KnownQueue deleted = deleted_queue(*record);
  call.require(deleted.definition->name());
  return deleted;
}

// Chooses the queue's SQS name: the display name if that is valid in SQS and unused, else one made from its id.
std::string choose_name(const CatalogEdit& edit, const std::string& wanted) {
  if (is_identifier(wanted) && !edit.catalog().find(wanted)) return wanted;
  std::string name = fmt::format("oci-{}", edit.next_queue_id());
  for (int attempt = 2; edit.catalog().find(name); ++attempt) {
    name = fmt::format("oci-{}-{}", edit.next_queue_id(), attempt);
  }
  return name;
}

http::Response queue_page(const Call& call) {
  Listing listing(call);
  const auto compartment = call.query("compartmentId");
  const auto offer = [&](const KnownQueue& known) {
    const pb::QueueDefinition& queue = *known.definition;
    if (!call.may_list(queue.name()) || (compartment && compartment != compartment_of(queue, call.ids()))) return;
    listing.offer({queue.id(), call.ids().format(Resource::queue, queue.id()), display_name(queue),
                   from_millis(queue.created_at()), known.state},
                  [&call, known] { return describe_queue_summary(call, *known.definition, known.state); });
  };
  const Catalog& catalog = call.broker().catalog();
  for (const QueuePtr& queue : catalog.all_queues()) {
    if (!queue->hidden()) offer(active_queue(queue));
  }
  for (const pb::Record& record : catalog.records(deleted_queue_prefix, Loop::current().now())) {
    offer(deleted_queue(record.value()));
  }
  return listing.respond();
}

pb::QueueDefinition copy_to_change(const Call& call, const CatalogEdit& edit) {
  return queue_to_change(call, edit.catalog(), edit.now())->definition();
}

}  // namespace

QueuePtr queue_to_change(const Call& call, const Catalog& catalog, Instant now) {
  const KnownQueue known = find_known_queue(call, catalog, now);
  check_changeable(call, "queue", known.state, known.etag());
  QueuePtr queue = catalog.find(known.definition->id());
  if (!queue) throw not_found("queue");
  return queue;
}

std::string name_of_queue(const Catalog& catalog, QueueId id) {
  if (const QueuePtr queue = catalog.find(id)) return queue->name();
  const auto record = catalog.record(deleted_queue_key(id), Loop::current().now());
  return record ? deleted_queue(*record).definition->name() : "";
}

void check_room_for_queue(const CatalogEdit& edit) {
  if (edit.catalog().queue_count() < queues_max) return;
  throw limit_exceeded(fmt::format(
      "The server already has {} queues, dead-letter queues and consumer groups, which is the limit.", queues_max));
}

Task<http::Response> create_queue(Call& call) {
  const Fields details = call.body();
  const Work work = [&](CatalogEdit& edit) {
    pb::QueueDefinition queue = read_new_queue(details, edit.next_queue_id(), edit.now());
    check_room_for_queue(edit);
    queue.set_name(choose_name(edit, display_name(queue)));
    call.require(queue.name());
    return WorkDone{edit.create_queue(queue), queue.oci().compartment_id()};
  };
  co_return co_await do_work(call, pb::OciWorkRequest::CREATE_QUEUE, work);
}

Task<http::Response> update_queue(Call& call) {
  const Fields details = call.body();
  const Work work = [&](CatalogEdit& edit) {
    pb::QueueDefinition queue = copy_to_change(call, edit);
    read_queue_update(details, queue, edit.now());
    edit.update_queue(queue);
    return WorkDone{queue.id(), compartment_of(queue, call.ids())};
  };
  co_return co_await do_work(call, pb::OciWorkRequest::UPDATE_QUEUE, work);
}

Task<http::Response> change_queue_compartment(Call& call) {
  const std::string compartment(call.body().required_text("compartmentId", name_length_range));
  const Work work = [&](CatalogEdit& edit) {
    pb::QueueDefinition queue = copy_to_change(call, edit);
    queue.mutable_oci()->set_compartment_id(compartment);
    edit.update_queue(queue);
    return WorkDone{queue.id(), compartment};
  };
  co_return co_await do_work(call, pb::OciWorkRequest::MOVE_QUEUE, work);
}

Task<http::Response> delete_queue(Call& call) {
  const Work work = [&](CatalogEdit& edit) {
    pb::QueueDefinition last = copy_to_change(call, edit);
    last.set_modified_at(to_millis(edit.now()));
    last.clear_sqs();
    if (last.groups_size() > 1) last.mutable_groups()->DeleteSubrange(1, last.groups_size() - 1);
    edit.delete_queue(last.id());
    WorkDone done{last.id(), compartment_of(last, call.ids())};
    done.remembered.emplace(deleted_queue_key(last.id()), serialize(last));
    return done;
  };
  co_return co_await do_work(call, pb::OciWorkRequest::DELETE_QUEUE, work);
}

Task<http::Response> get_queue(Call& call) {
  const KnownQueue queue = find_known_queue(call, call.broker().catalog(), Loop::current().now());
  co_return response_with_etag(describe_queue(call, *queue.definition, queue.state), queue.etag());
}

Task<http::Response> list_queues(Call& call) { co_return queue_page(call); }

}  // namespace sluice::oci
