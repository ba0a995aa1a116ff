#include "catalog/relatives.h"

#include <set>

#include <fmt/format.h>

namespace sluice {

std::string public_name(const Catalog& catalog, const Queue& queue) {
  if (!queue.has_parent() || queue.is_subscription()) return queue.name();
  const QueuePtr parent = catalog.find(queue.definition().parent());
  const std::string above = parent ? public_name(catalog, *parent) : "";
  if (above.empty()) return {};
  return find_group(parent->definition(), queue.id()) ? public_group_name(above, queue.id()) : above + ":dead-letters";
}

std::string public_group_name(std::string_view owner, QueueId group) {
  return fmt::format("{}:group-{}", owner, group);
}

std::vector<QueuePtr> family_of(const Catalog& catalog, const QueuePtr& queue) {
  std::vector<QueuePtr> family{queue};
  for (const QueuePtr& child : catalog.hidden_queues_of(queue->id())) {
    for (QueuePtr& member : family_of(catalog, child)) family.push_back(std::move(member));
  }
  return family;
}

std::vector<QueuePtr> downstream_of(const Catalog& catalog, const QueuePtr& queue, std::size_t limit) {
  std::vector<QueuePtr> queues;
  std::set<QueueId> seen;
  const auto add = [&](QueuePtr found) {
    if (found && seen.insert(found->id()).second) queues.push_back(std::move(found));
  };
  for (QueuePtr& member : family_of(catalog, queue)) add(std::move(member));
  for (std::size_t at = 0; at < queues.size() && queues.size() <= limit; ++at) {
    add(catalog.find(queues[at]->settings().dead_letter().queue_name()));
    add(catalog.dead_letter_queue_of(queues[at]->id()));  // It keeps what it took before a RedrivePolicy was set.
  }
  return queues;
}

std::vector<QueuePtr> sources_of(const Catalog& catalog, const Queue& queue, std::string_view after) {
  if (queue.is_topic() || queue.is_subscription()) return {};
  if (queue.hidden()) {
    const QueuePtr parent = catalog.find(queue.definition().parent());
    return parent && !find_group(parent->definition(), queue.id()) ? std::vector{parent} : std::vector<QueuePtr>();
  }
  std::vector<QueuePtr> sources = catalog.list("", after, queues_max);
  std::erase_if(sources,
                [&](const QueuePtr& other) { return other->settings().dead_letter().queue_name() != queue.name(); });
  return sources;
}

}  // namespace sluice
