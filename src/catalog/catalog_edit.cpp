#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "catalog/catalog.h"
#include "catalog/keyring.h"
#include "crypto/primitives.h"
#include "model/format_gate.h"
#include "model/rule_attributes.h"
#include "schema/serialize.h"

namespace sluice {

CatalogEdit::CatalogEdit(const Catalog& catalog, Instant now) : catalog_(catalog), now_(now) {
  change_.set_next_queue_id(catalog.next_queue_id());
}

QueueId CatalogEdit::create_queue(pb::QueueDefinition definition) {
  require(!catalog_.find(definition.name()));
  const QueueId id = change_.next_queue_id();
  change_.set_next_queue_id(id + 1);
  definition.set_id(id);
  definition.set_created_at(to_millis(now_));
  definition.set_modified_at(to_millis(now_));
  definition.set_revision(1);

  place(definition);
  put_with_hidden_queues(std::move(definition));
  return id;
}

void CatalogEdit::update_queue(pb::QueueDefinition definition) {
  const QueuePtr committed = catalog_.find(definition.id());
  require(committed != nullptr);
  definition.set_modified_at(to_millis(now_));
  definition.set_revision(committed->definition().revision() + 1);
  put_with_hidden_queues(std::move(definition));
}

void CatalogEdit::delete_queue(QueueId id) {
  for (const QueuePtr& hidden : catalog_.hidden_queues_of(id)) delete_queue(hidden->id());
  change_.add_deleted_queues(id);
  retire_queue_key(*this, id);
}

void CatalogEdit::set_rule(QueueId queue, const Selector& selector, const pb::Rule& rule) {
  require_format_level(catalog_.format_level(), rule);
  pb::RuleChange& step = *change_.add_rules();
  step.set_queue(queue);
  *step.mutable_selector() = selector;
  if (rule.ByteSizeLong() != 0) *step.mutable_rule() = rule;
}

void CatalogEdit::change_rule(QueueId queue, const Selector& selector, const json::object& attributes) {
  const std::optional<pb::Rule> before = catalog_.rule(queue, selector);
  pb::Rule rule = before.value_or(pb::Rule());
  const std::string unchanged = serialize(rule);
  write_rule(rule, attributes);
  if (serialize(rule) == unchanged) return;
  if (!before && catalog_.rule_count(queue) + rules_added_[queue]++ >= rules_per_queue_max) {
    throw InvalidInput(InvalidInput::over_limit,
                       "A queue has at most {} channel rules. One rule on a prefix covers any number of channels.",
                       rules_per_queue_max);
  }
  set_rule(queue, selector, rule);
}

void CatalogEdit::add_access_key(pb::AccessKey key) { *change_.add_access_keys() = std::move(key); }

void CatalogEdit::erase_access_key(std::string id) { change_.add_erased_access_keys(std::move(id)); }

void CatalogEdit::put_record(std::string key, std::string value, Instant expires_at) {
  pb::Record& record = *change_.add_records();
  record.set_key(std::move(key));
  record.set_value(std::move(value));
  if (expires_at != never) record.set_expires_at(to_millis(expires_at));
}

void CatalogEdit::erase_record(std::string key) { change_.add_erased_records(std::move(key)); }

void CatalogEdit::provision(std::uint32_t shard_count) {
  constexpr std::size_t secret_bytes = 16;
  if (catalog_.installation().id().empty()) {
    change_.mutable_installation()->set_id(secure_random_bytes(secret_bytes));
    change_.mutable_installation()->set_receipt_key(secure_random_bytes(secret_bytes));
  }
  if (shard_count > catalog_.shard_count()) change_.set_shard_count(shard_count);
}

bool CatalogEdit::empty() const {
  return change_.queues().empty() && change_.deleted_queues().empty() && change_.rules().empty() &&
         change_.access_keys().empty() && change_.erased_access_keys().empty() && change_.records().empty() &&
         change_.erased_records().empty() && change_.shard_count() == 0;
}

// A queue's partitions take the shards in turn, from the one that holds the fewest.
void CatalogEdit::place(pb::QueueDefinition& definition) {
  if (partitions_by_shard_.empty()) partitions_by_shard_ = catalog_.partitions_by_shard();
  definition.clear_shards();
  if (definition.parent() != 0) {
    definition.add_shards(shard_of_parent(definition.parent()));
  } else {
    std::vector<ShardId> shards(partitions_by_shard_.size());
    std::iota(shards.begin(), shards.end(), 0);
    std::ranges::sort(shards, {}, [&](ShardId shard) { return std::pair(partitions_by_shard_[shard], shard); });
    const std::uint32_t partitions = std::max(definition.settings().partitions(), 1U);
    for (std::uint32_t index = 0; index < partitions; ++index) definition.add_shards(shards[index % shards.size()]);
  }
  for (const ShardId shard : definition.shards()) ++partitions_by_shard_.at(shard);
}

ShardId CatalogEdit::shard_of_parent(QueueId parent) const {
  if (const QueuePtr committed = catalog_.find(parent)) return committed->shard_of(0);
  const auto created = std::find_if(change_.queues().begin(), change_.queues().end(),
                                    [&](const pb::QueueDefinition& queue) { return queue.id() == parent; });
  require(created != change_.queues().end());
  return created->shards(0);
}

}  // namespace sluice
