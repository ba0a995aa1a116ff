#include <string_view>
#include <vector>

#include "api/common/audit.h"
#include "api/oci/address.h"
#include "api/oci/operations.h"
#include "api/oci/queue_model.h"
#include "api/oci/work_requests.h"
#include "async/loop.h"

namespace sluice::oci {
namespace {

std::vector<Selector> read_purged_channels(const Fields& details) {
  std::vector<Selector> selectors;
  for (const std::string_view channel : details.texts("channelIds", purged_channels_max)) {
    if (channel.empty() || channel.size() > channel_bytes_max) {
      throw details.invalid("channelIds", "must each have 1 to 256 bytes");
    }
    selectors.push_back(exact_selector(channel));
  }
  if (selectors.empty()) selectors.emplace_back();
  return selectors;
}

std::vector<QueuePtr> read_purged_groups(const Call& call, const Fields& details, const Queue& queue) {
  const Catalog& catalog = call.broker().catalog();
  const std::string_view group = details.text("consumerGroupId").value_or("");
  const bool all = group == "all";
  std::vector groups{find_address(catalog, call.ids(), call.path_argument(0), all ? "" : group).queue};
  for (int index = 1; all && index < queue.definition().groups_size(); ++index) {
    if (QueuePtr copies = catalog.find(queue.definition().groups(index).queue())) groups.push_back(std::move(copies));
  }
  return groups;
}

// Each group is purged before its dead-letter queue, so that a message moving between them is not missed.
std::vector<QueuePtr> read_purged_queues(const Call& call, const Fields& details, const Queue& queue) {
  const std::string_view type = details.required_text("purgeType");
  if (type != "NORMAL" && type != "DLQ" && type != "BOTH") {
    throw details.invalid("purgeType", "must be one of NORMAL, DLQ, BOTH");
  }
  std::vector<QueuePtr> queues;
  for (const QueuePtr& group : read_purged_groups(call, details, queue)) {
    if (type != "DLQ") queues.push_back(group);
    QueuePtr dead_letters = call.broker().catalog().dead_letter_queue_of(group->id());
    if (type != "NORMAL" && dead_letters) queues.push_back(std::move(dead_letters));
  }
  return queues;
}

}  // namespace

Task<http::Response> purge_queue(Call& call) {
  const Fields details = call.body();
  const QueuePtr queue = queue_to_change(call, call.broker().catalog(), Loop::current().now());
  const std::vector<Selector> channels = read_purged_channels(details);
  bool confined = false;
  for (const Selector& selector : channels) {
    confined = call.caller().require(auth::purging, *queue, selector).confined();
  }
  const std::vector<QueuePtr> purged = read_purged_queues(call, details, *queue);
  std::vector<pb::AuditEntry> deeds;
  for (const QueuePtr& each : purged) {
    const std::vector<pb::AuditEntry> more = co_await api::purge_and_describe(call.common(), each, channels);
    deeds.insert(deeds.end(), more.begin(), more.end());
  }

  const Work work = [&](CatalogEdit& edit) {
    for (const pb::AuditEntry& deed : deeds) edit.add_deed(deed);
    return WorkDone{.queue = queue->id(),
                    .compartment_id = compartment_of(queue->definition(), call.ids()),
                    .by_channel_grant = confined};
  };
  co_return co_await do_work(call, pb::OciWorkRequest::PURGE_QUEUE, work);
}

}  // namespace sluice::oci
