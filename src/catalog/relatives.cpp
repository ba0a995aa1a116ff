#include "admin/names.h"

#include "sqs/address.h"
#include "sqs/redrive_policy.h"

namespace sluice::admin {

const pb::ConsumerGroup* group_of(const Queue& parent, const Queue& queue) {
  return find_group(parent.definition(), queue.id());
}

std::string public_name(const Catalog& catalog, const Queue& queue) {
  if (!queue.hidden()) return queue.name();
  const QueuePtr parent = catalog.find(queue.definition().parent());
  const std::string above = parent ? public_name(catalog, *parent) : "";
  if (above.empty()) return {};
  return group_of(*parent, queue) ? fmt::format("{}:group-{}", above, queue.id()) : above + ":dead-letters";
}

std::vector<QueuePtr> family_of(const Catalog& catalog, const QueuePtr& queue) {
  std::vector<QueuePtr> family{queue};
  for (const QueuePtr& child : catalog.hidden_queues_of(queue->id())) {
    for (QueuePtr& member : family_of(catalog, child)) family.push_back(std::move(member));
  }
  return family;
}

std::vector<QueuePtr> sources_of(const Catalog& catalog, const Queue& queue) {
  if (!queue.hidden()) return sqs::dead_letter_sources(catalog, queue, "");
  const QueuePtr parent = catalog.find(queue.definition().parent());
  if (!parent || group_of(*parent, queue)) return {};
  return {parent};
}

QueuePtr resolve_queue(const Call& call) {
  const std::string_view name = call.path_arguments.front();
  const Catalog& catalog = call.broker.catalog();
  if (const QueuePtr owner = sqs::find_permitted_queue(call, name.substr(0, name.find(':')), call.access)) {
    for (const QueuePtr& member : family_of(catalog, owner)) {
      if (public_name(catalog, *member) == name) return member;
    }
  }
  throw Refusal(pb::NO_SUCH_QUEUE);
}

}  // namespace sluice::admin
