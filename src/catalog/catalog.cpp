#include "catalog/catalog.h"

#include <algorithm>
#include <mutex>

namespace sluice {
namespace {

bool current(const pb::Record& record, Instant now) {
  return record.expires_at() == 0 || now < from_millis(record.expires_at());
}

template <class Map, class Key>
QueuePtr queue_in(const Map& queues, const Key& key) {
  const auto entry = queues.find(key);
  return entry == queues.end() ? nullptr : entry->second;
}

}  // namespace

QueuePtr Catalog::find(QueueId id) const {
  const std::shared_lock lock(mutex_);
  return queue_in(by_id_, id);
}

QueuePtr Catalog::find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  return queue_in(by_name_hashed_, name);
}

std::vector<QueuePtr> Catalog::list(std::string_view prefix, std::string_view after, std::size_t limit) const {
  const std::shared_lock lock(mutex_);
  std::vector<QueuePtr> queues;
  for (auto entry = after < prefix ? by_name_.lower_bound(prefix) : by_name_.upper_bound(after);
       entry != by_name_.end() && entry->first.starts_with(prefix) && queues.size() < limit; ++entry) {
    if (!entry->second->hidden()) queues.push_back(entry->second);
  }
  return queues;
}

std::vector<QueuePtr> Catalog::hidden_queues_of(QueueId parent) const {
  const std::shared_lock lock(mutex_);
  std::vector<QueuePtr> queues;
  const auto end = hidden_by_parent_.lower_bound({parent + 1, 0});
  for (auto entry = hidden_by_parent_.lower_bound({parent, 0}); entry != end; ++entry) {
    queues.push_back(by_id_.at(entry->second));
  }
  return queues;
}

std::vector<QueuePtr> Catalog::all_queues() const {
  const std::shared_lock lock(mutex_);
  std::vector<QueuePtr> queues;
  queues.reserve(by_id_.size());
  for (const auto& [id, queue] : by_id_) queues.push_back(queue);
  return queues;
}

std::size_t Catalog::queue_count() const {
  const std::shared_lock lock(mutex_);
  return by_id_.size();
}

std::size_t Catalog::visible_queue_count() const {
  const std::shared_lock lock(mutex_);
  return by_id_.size() - hidden_by_parent_.size();
}

std::optional<pb::Rule> Catalog::rule(QueueId queue, const Selector& selector) const {
  const std::shared_lock lock(mutex_);
  const auto rules = rules_.find(queue);
  if (rules == rules_.end()) return std::nullopt;
  const auto entry = rules->second.find({selector.kind(), selector.text()});
  if (entry == rules->second.end()) return std::nullopt;
  return entry->second.rule();
}

std::vector<pb::RuleChange> Catalog::rules(QueueId queue) const {
  const std::shared_lock lock(mutex_);
  std::vector<pb::RuleChange> found;
  if (const auto rules = rules_.find(queue); rules != rules_.end()) {
    for (const auto& [key, rule] : rules->second) found.push_back(rule);
  }
  return found;
}

std::size_t Catalog::rule_count(QueueId queue) const {
  const std::shared_lock lock(mutex_);
  const auto rules = rules_.find(queue);
  return rules == rules_.end() ? 0 : rules->second.size();
}

std::optional<std::string> Catalog::record(std::string_view key, Instant now) const {
  const std::shared_lock lock(mutex_);
  const auto entry = records_.find(key);
  if (entry == records_.end() || !current(entry->second, now)) return std::nullopt;
  return entry->second.value();
}

std::vector<pb::Record> Catalog::records(std::string_view key_prefix, Instant now) const {
  const std::shared_lock lock(mutex_);
  std::vector<pb::Record> found;
  for (auto entry = records_.lower_bound(key_prefix); entry != records_.end() && entry->first.starts_with(key_prefix);
       ++entry) {
    if (current(entry->second, now)) found.push_back(entry->second);
  }
  return found;
}

QueueId Catalog::next_queue_id() const {
  const std::shared_lock lock(mutex_);
  return next_queue_id_;
}

std::uint32_t Catalog::shard_count() const {
  const std::shared_lock lock(mutex_);
  return shard_count_;
}

void Catalog::apply(const pb::CatalogChange& change) {
  const std::unique_lock lock(mutex_);
  if (change.snapshot()) {
    by_id_.clear();
    by_name_.clear();
    by_name_hashed_.clear();
    hidden_by_parent_.clear();
    rules_.clear();
    records_.clear();
  }
  if (installation_.id().empty()) installation_ = change.installation();
  next_queue_id_ = std::max(next_queue_id_, change.next_queue_id());
  shard_count_ = std::max(shard_count_, change.shard_count());

  for (const pb::QueueDefinition& definition : change.queues()) {
    QueuePtr& queue = by_id_[definition.id()];
    if (queue) erase_name(queue->name());
    queue = std::make_shared<const Queue>(definition, queue.get());
    erase_name(queue->name());
    by_name_.emplace(queue->name(), queue);
    by_name_hashed_.emplace(queue->name(), queue);
    if (queue->hidden()) hidden_by_parent_.emplace(definition.parent(), definition.id());
  }
  for (const pb::RuleChange& rule : change.rules()) {
    RuleKey key{rule.selector().kind(), rule.selector().text()};
    if (rule.has_rule()) {
      rules_[rule.queue()][std::move(key)] = rule;
    } else {
      rules_[rule.queue()].erase(key);
    }
  }
  for (const QueueId id : change.deleted_queues()) erase_queue(id);
  for (const pb::Record& record : change.records()) records_[record.key()] = record;
  for (const std::string& key : change.erased_records()) records_.erase(key);
}

pb::CatalogChange Catalog::snapshot(Instant now) const {
  const std::shared_lock lock(mutex_);
  pb::CatalogChange all;
  all.set_snapshot(true);
  *all.mutable_installation() = installation_;
  all.set_next_queue_id(next_queue_id_);
  all.set_shard_count(shard_count_);
  for (const auto& [id, queue] : by_id_) *all.add_queues() = queue->definition();
  for (const auto& [id, rules] : rules_) {
    for (const auto& [key, rule] : rules) *all.add_rules() = rule;
  }
  for (const auto& [key, record] : records_) {
    if (current(record, now)) *all.add_records() = record;
  }
  return all;
}

void Catalog::erase_name(const std::string& name) {
  by_name_hashed_.erase(name);
  by_name_.erase(name);
}

void Catalog::erase_queue(QueueId id) {
  const QueuePtr queue = queue_in(by_id_, id);
  if (!queue) return;
  if (queue_in(by_name_, queue->name()) == queue) erase_name(queue->name());
  hidden_by_parent_.erase({queue->definition().parent(), id});
  rules_.erase(id);
  by_id_.erase(id);
}

}  // namespace sluice
