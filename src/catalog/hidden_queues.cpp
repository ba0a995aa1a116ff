// A queue's consumer groups and built-in dead-letter queues are hidden queues, wholly derived from its definition:
//
//   queue --+-- its dead letters
//           +-- a group --- its dead letters

#include <fmt/format.h>

#include "base/check.h"
#include "catalog/catalog.h"
#include "model/format_gate.h"
#include "model/settings.h"
#include "model/topic_options.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

// No API lets a client put # in a name.
std::string group_queue_name(QueueId id) { return fmt::format("#group-{}", id); }
std::string dead_letter_queue_name(QueueId source) { return fmt::format("#dead-letters-{}", source); }

pb::DeadLetterPolicy built_in_policy(const pb::QueueDefinition& owner, QueueId source) {
  const pb::ConsumerGroup* group = find_group(owner, source);
  const bool overridden = group && group->has_dead_letter_deliveries();
  pb::DeadLetterPolicy policy;
  policy.set_queue_name(dead_letter_queue_name(source));
  policy.set_receives_max(overridden ? group->dead_letter_deliveries() : owner.dead_letter_deliveries());
  policy.set_on_lapse(true);
  policy.set_shares_capacity(true);
  return policy;
}

pb::QueueDefinition hidden_queue(std::string name, QueueId parent, const pb::Settings& inherited) {
  pb::QueueDefinition queue;
  queue.set_name(std::move(name));
  queue.set_parent(parent);
  pb::Settings& settings = *queue.mutable_settings() = inherited;
  settings.clear_fifo();
  settings.clear_partitions();
  settings.clear_short_poll_sample();
  settings.clear_dead_letter();
  return queue;
}

}  // namespace

QueuePtr Catalog::dead_letter_queue_of(QueueId source) const { return find(dead_letter_queue_name(source)); }

bool dead_letters_elsewhere(const pb::QueueDefinition& queue) {
  const std::string& target = queue.settings().dead_letter().queue_name();
  return !target.empty() && target != dead_letter_queue_name(queue.id());
}

void CatalogEdit::put_with_hidden_queues(pb::QueueDefinition definition) {
  require_format_level(catalog_.format_level(), definition);
  // The catalog parses these as it applies the change, when it is too late to refuse them.
  if (definition.topic() || definition.has_subscription()) static_cast<void>(TopicOptions(definition));
  if (const QueuePtr before = catalog_.find(definition.id()))
    check_channels_stay_put(before->settings(), definition.settings());
  if (!definition.has_dead_letter_deliveries()) {
    require(definition.groups().empty());
    *change_.add_queues() = std::move(definition);
    return;
  }
  const QueueId id = definition.id();
  if (!dead_letters_elsewhere(definition)) {
    *definition.mutable_settings()->mutable_dead_letter() = built_in_policy(definition, id);
  }
  *change_.add_queues() = definition;

  // The groups come first, since a new one has claimed the next id.
  std::vector<QueueId> sources{id};
  for (const pb::ConsumerGroup& group : definition.groups()) {
    if (group.queue() == id) continue;
    pb::QueueDefinition queue = hidden_queue(group_queue_name(group.queue()), id, definition.settings());
    *queue.mutable_settings()->mutable_dead_letter() = built_in_policy(definition, group.queue());
    require(put_hidden_queue(std::move(queue)) == group.queue());
    sources.push_back(group.queue());
  }
  for (const QueueId source : sources) {
    put_hidden_queue(hidden_queue(dead_letter_queue_name(source), source, definition.settings()));
  }
  for (const QueuePtr& hidden : catalog_.hidden_queues_of(id)) {
    const bool was_group = hidden->name() == group_queue_name(hidden->id());
    if (was_group && !find_group(definition, hidden->id())) delete_queue(hidden->id());
  }
}

QueueId CatalogEdit::put_hidden_queue(pb::QueueDefinition wanted) {
  const QueuePtr committed = catalog_.find(wanted.name());
  if (!committed) return create_queue(std::move(wanted));
  if (serialize(committed->settings()) != serialize(wanted.settings())) {
    pb::QueueDefinition updated = committed->definition();
    *updated.mutable_settings() = wanted.settings();
    update_queue(std::move(updated));
  }
  return committed->id();
}

}  // namespace sluice
