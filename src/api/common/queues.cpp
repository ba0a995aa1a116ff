#include "api/common/queues.h"

#include "api/common/audit.h"
#include "model/counters.h"
#include "model/refusal.h"

namespace sluice::api {

QueuePtr find_permitted_queue(const Call& call, std::string_view name, auth::Access access) {
  return find_permitted_channels(call, name, access, whole_queue()).queue;
}

PermittedQueue find_permitted_channels(const Call& call, std::string_view name, auth::Access access,
                                       const Selector& selector) {
  QueuePtr queue = call.broker.catalog().find(name);
  if (queue && !queue->hidden()) {
    ChannelSet channels = call.caller.require(access, *queue, selector);
    return {std::move(queue), std::move(channels)};
  }
  call.caller.require(access, name, selector);
  return {};
}

Task<pb::Counts> count_visible(Broker& broker, QueuePtr queue, ChannelSet visible) {
  if (!visible.confined()) co_return co_await broker.count(queue, whole_queue());
  pb::Counts sum;
  for (const Selector& selector : visible.granted()) {
    const pb::Counts part = co_await broker.count(queue, selector);
    add_counts(sum, part);
  }
  co_return sum;
}

Task<> set_channel_rule(const Call& call, QueueId queue, Selector selector, const boost::json::object& attributes) {
  return change_catalog(call, [queue, selector = std::move(selector), &attributes](CatalogEdit& edit) {
    if (!edit.catalog().find(queue)) throw Refusal(pb::NO_SUCH_QUEUE);
    edit.change_rule(queue, selector, attributes);
  });
}

}  // namespace sluice::api
