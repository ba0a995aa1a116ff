#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/oci/group_model.h"
#include "api/oci/operations.h"
#include "api/oci/queue_model.h"
#include "api/oci/work_requests.h"
#include "async/loop.h"
#include "base/check.h"
#include "schema/serialize.h"

namespace sluice::oci {
namespace {

// As with queues, a deleted group stays readable for the SDKs' waiters.
constexpr std::string_view deleted_group_prefix = "oci/deleted-group/";

std::string deleted_group_key(QueueId id) { return fmt::format("{}{}", deleted_group_prefix, id); }

struct KnownGroup {
  std::shared_ptr<const pb::ConsumerGroup> group;
  Lifecycle state;
  QueuePtr queue;  // Null once the group is deleted.

  [[nodiscard]] std::string etag() const { return make_etag(~group->queue(), group->oci().revision()); }
};

KnownGroup live_group(const QueuePtr& queue, const pb::ConsumerGroup& group) {
  return {{queue, &group}, group.disabled() ? Lifecycle::inactive : Lifecycle::active, queue};
}

KnownGroup deleted_group(const std::string& record) {
  auto group = std::make_shared<pb::ConsumerGroup>();
  require(group->ParseFromString(record));
  return {std::move(group), Lifecycle::deleted, nullptr};
}

KnownGroup find_known_group(const Call& call, const Catalog& catalog, Instant now) {
  const QueueId id = call.resource_number(Resource::consumer_group);
  const QueuePtr copies = catalog.find(id);
  const QueuePtr queue = catalog.find(copies ? copies->definition().parent() : call.resource_number(Resource::queue));
  if (const pb::ConsumerGroup* group = queue ? find_group(queue->definition(), copies ? id : queue->id()) : nullptr) {
    call.require(*queue);
    return live_group(queue, *group);
  }
  const auto record = catalog.record(deleted_group_key(id), now);
  if (!record) throw not_found("consumer group");
  KnownGroup deleted = deleted_group(*record);
  call.require(name_of_queue(catalog, deleted.group->oci().parent()));
  return deleted;
}

// A copy of the definition that holds the call's group, and the group's place in it.
struct GroupEdit {
  GroupEdit(const Call& call, const CatalogEdit& edit) {
    const KnownGroup known = find_known_group(call, edit.catalog(), edit.now());
    check_changeable(call, "consumer group", known.state, known.etag());
    queue = known.queue->definition();
    group = std::find_if(queue.mutable_groups()->begin(), queue.mutable_groups()->end(),
                         [&](const pb::ConsumerGroup& each) { return each.queue() == known.group->queue(); });
  }

  pb::QueueDefinition queue;
  google::protobuf::RepeatedPtrField<pb::ConsumerGroup>::iterator group;
};

WorkDone commit_group(const Call& call, CatalogEdit& edit, const pb::QueueDefinition& queue, QueueId group) {
  edit.update_queue(queue);
  return {.queue = queue.id(), .compartment_id = compartment_of(queue, call.ids()), .group = group};
}

http::Response group_page(const Call& call) {
  Listing listing(call);
  const auto queue_ocid = call.query("queueId");
  const QueueId parent = call.ids().parse(Resource::queue, queue_ocid.value_or("")).value_or(0);
  const auto offer = [&](const KnownGroup& known) {
    const pb::OciConsumerGroup& oci = known.group->oci();
    if ((queue_ocid && oci.parent() != parent) || !call.may_list(name_of_queue(call.broker().catalog(), oci.parent())))
      return;
    const QueueId id = known.group->queue();
    listing.offer(
        {id, call.ids().format_group(oci.parent(), id), oci.display_name(), from_millis(oci.created_at()), known.state},
        [&call, known] { return describe_group_summary(call.ids(), *known.group, known.state); });
  };
  const Catalog& catalog = call.broker().catalog();
  for (const QueuePtr& queue : queue_ocid ? std::vector{catalog.find(parent)} : catalog.all_queues()) {
    if (!queue) continue;
    for (const pb::ConsumerGroup& group : queue->definition().groups()) offer(live_group(queue, group));
  }
  for (const pb::Record& record : catalog.records(deleted_group_prefix, Loop::current().now())) {
    offer(deleted_group(record.value()));
  }
  return listing.respond();
}

}  // namespace

Task<http::Response> create_consumer_group(Call& call) {
  const Fields details = call.body();
  const Work work = [&](CatalogEdit& edit) {
    const auto parent = call.ids().parse(Resource::queue, details.required_text("queueId"));
    const QueuePtr queue = edit.catalog().find(parent.value_or(0));
    if (!queue || queue->hidden()) throw not_found("queue");
    call.require(*queue);
    pb::QueueDefinition definition = queue->definition();
    const QueueId id = edit.next_queue_id();
    read_new_group(details, definition, id, edit.now());
    check_room_for_queue(edit);
    return commit_group(call, edit, definition, id);
  };
  co_return co_await do_work(call, pb::OciWorkRequest::CREATE_CONSUMER_GROUP, work);
}

Task<http::Response> update_consumer_group(Call& call) {
  const Fields details = call.body();
  const Work work = [&](CatalogEdit& edit) {
    const GroupEdit target(call, edit);
    read_group_update(details, target.queue, *target.group, edit.now());
    return commit_group(call, edit, target.queue, target.group->queue());
  };
  co_return co_await do_work(call, pb::OciWorkRequest::UPDATE_CONSUMER_GROUP, work);
}

Task<http::Response> delete_consumer_group(Call& call) {
  const Work work = [&](CatalogEdit& edit) {
    GroupEdit target(call, edit);
    pb::ConsumerGroup last = *target.group;
    if (is_primary(last)) throw invalid_parameter("The primary consumer group", "can be disabled, but not deleted");
    last.mutable_oci()->set_modified_at(to_millis(edit.now()));
    target.queue.mutable_groups()->erase(target.group);
    WorkDone done = commit_group(call, edit, target.queue, last.queue());
    done.remembered.emplace(deleted_group_key(last.queue()), serialize(last));
    return done;
  };
  co_return co_await do_work(call, pb::OciWorkRequest::DELETE_CONSUMER_GROUP, work);
}

Task<http::Response> get_consumer_group(Call& call) {
  const KnownGroup known = find_known_group(call, call.broker().catalog(), Loop::current().now());
  co_return response_with_etag(describe_group(call.ids(), *known.group, known.state), known.etag());
}

Task<http::Response> list_consumer_groups(Call& call) { co_return group_page(call); }

}  // namespace sluice::oci
