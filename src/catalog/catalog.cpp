#include "catalog/catalog.h"

#include <algorithm>
#include <mutex>

#include "catalog/audience.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

Instant expiry_of(const pb::Record& record) {
  return record.expires_at() == 0 ? never : from_millis(record.expires_at());
}

bool current(const pb::Record& record, Instant now) { return now < expiry_of(record); }

bool is_listed(const Queue& queue, Catalog::Listed wanted) {
  if (wanted == Catalog::Listed::visible_queues) return !queue.hidden();
  return wanted == Catalog::Listed::topics ? queue.is_topic() : queue.is_subscription();
}

template <class Map, class Key>
QueuePtr queue_in(const Map& queues, const Key& key) {
  const auto entry = queues.find(key);
  return entry == queues.end() ? nullptr : entry->second;
}

}  // namespace

QueuePtr Catalog::find(QueueId id) const {
  const std::shared_lock lock(mutex_);
  return queue_in(held_.by_id, id);
}

QueuePtr Catalog::find(std::string_view name) const {
  const std::shared_lock lock(mutex_);
  return queue_in(held_.by_name_hashed, name);
}

std::vector<QueuePtr> Catalog::list(std::string_view prefix, std::string_view after, std::size_t limit,
                                    Listed wanted) const {
  const std::shared_lock lock(mutex_);
  std::vector<QueuePtr> queues;
  for (auto entry = after < prefix ? held_.by_name.lower_bound(prefix) : held_.by_name.upper_bound(after);
       entry != held_.by_name.end() && entry->first.starts_with(prefix) && queues.size() < limit; ++entry) {
    if (is_listed(*entry->second, wanted)) queues.push_back(entry->second);
  }
  return queues;
}

std::vector<QueuePtr> Catalog::hidden_queues_of(QueueId parent) const {
  const std::shared_lock lock(mutex_);
  return children_of(parent);
}

std::shared_ptr<const Audience> Catalog::audience_of(QueueId topic) const {
  const std::shared_lock lock(mutex_);
  std::unique_lock audiences_lock(audiences_mutex_);
  if (const auto built = held_.audiences.find(topic); built != held_.audiences.end()) return built->second;
  audiences_lock.unlock();
  auto audience = std::make_shared<const Audience>(children_of(topic));
  audiences_lock.lock();
  if (held_.by_id.contains(topic)) held_.audiences[topic] = audience;
  return audience;
}

std::vector<QueuePtr> Catalog::children_of(QueueId parent) const {
  std::vector<QueuePtr> queues;
  const auto end = held_.hidden_by_parent.lower_bound({parent + 1, 0});
  for (auto entry = held_.hidden_by_parent.lower_bound({parent, 0}); entry != end; ++entry) {
    queues.push_back(held_.by_id.at(entry->second));
  }
  return queues;
}

std::vector<QueuePtr> Catalog::all_queues() const {
  const std::shared_lock lock(mutex_);
  std::vector<QueuePtr> queues;
  queues.reserve(held_.by_id.size());
  for (const auto& [id, queue] : held_.by_id) queues.push_back(queue);
  return queues;
}

std::size_t Catalog::queue_count() const {
  const std::shared_lock lock(mutex_);
  return held_.by_id.size();
}

std::size_t Catalog::visible_queue_count() const {
  const std::shared_lock lock(mutex_);
  return held_.by_id.size() - held_.hidden_by_parent.size();
}

std::optional<pb::Rule> Catalog::rule(QueueId queue, const Selector& selector) const {
  const std::shared_lock lock(mutex_);
  const pb::RuleChange* set = find_rule(queue, selector);
  return set ? std::optional(set->rule()) : std::nullopt;
}

std::vector<pb::RuleChange> Catalog::rules(QueueId queue) const {
  const std::shared_lock lock(mutex_);
  std::vector<pb::RuleChange> found;
  if (const auto rules = held_.rules.find(queue); rules != held_.rules.end()) {
    for (const auto& [key, rule] : rules->second) found.push_back(rule);
  }
  return found;
}

std::size_t Catalog::rule_count(QueueId queue) const {
  const std::shared_lock lock(mutex_);
  const auto rules = held_.rules.find(queue);
  return rules == held_.rules.end() ? 0 : rules->second.size();
}

std::optional<std::string> Catalog::record(std::string_view key, Instant now) const {
  const std::shared_lock lock(mutex_);
  const auto entry = held_.records.find(key);
  if (entry == held_.records.end() || !current(entry->second, now)) return std::nullopt;
  return entry->second.value();
}

std::vector<pb::Record> Catalog::records(std::string_view key_prefix, Instant now, std::string_view after,
                                         std::size_t limit) const {
  const std::shared_lock lock(mutex_);
  std::vector<pb::Record> found;
  for (auto entry = after.empty() ? held_.records.lower_bound(key_prefix) : held_.records.upper_bound(after);
       entry != held_.records.end() && entry->first.starts_with(key_prefix) && found.size() < limit; ++entry) {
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

std::vector<std::uint64_t> Catalog::partitions_by_shard() const {
  const std::shared_lock lock(mutex_);
  return {held_.partitions_by_shard.begin(), held_.partitions_by_shard.begin() + shard_count_};
}

CatalogSize Catalog::size() const {
  const std::shared_lock lock(mutex_);
  return held_.size;
}

CatalogSize Catalog::growth_from(const pb::CatalogChange& change) const {
  const std::shared_lock lock(mutex_);
  CatalogSize growth;
  const auto less_queue = [&](QueueId id) {
    if (const QueuePtr old = queue_in(held_.by_id, id)) growth.definitions -= footprint_of(old->definition());
  };
  const auto less_record = [&](const std::string& key) {
    if (const auto old = held_.records.find(key); old != held_.records.end())
      growth.records -= footprint_of(old->second);
  };
  for (const pb::QueueDefinition& queue : change.queues()) {
    less_queue(queue.id());
    growth.definitions += footprint_of(queue);
  }
  for (const QueueId id : change.deleted_queues()) {
    less_queue(id);
    growth.definitions -= footprint_of_rules(id);
  }
  for (const pb::RuleChange& rule : change.rules()) {
    if (const pb::RuleChange* old = find_rule(rule.queue(), rule.selector()))
      growth.definitions -= footprint_of_rule(*old);
    if (rule.has_rule()) growth.definitions += footprint_of_rule(rule);
  }
  for (const pb::AccessKey& key : change.access_keys()) growth.definitions += footprint_of(key);
  for (const std::string& id : change.erased_access_keys()) {
    if (const AccessKeyPtr old = held_.access_keys.with_id(id)) growth.definitions -= footprint_of(*old);
  }
  for (const pb::Record& record : change.records()) {
    less_record(record.key());
    growth.records += footprint_of(record);
  }
  for (const std::string& key : change.erased_records()) less_record(key);
  return growth;
}

void Catalog::apply(pb::CatalogChange change) {
  const std::unique_lock lock(mutex_);
  if (change.snapshot()) held_ = {};
  if (installation_.id().empty()) installation_ = change.installation();
  next_queue_id_ = std::max(next_queue_id_, change.next_queue_id());
  shard_count_ = std::max(shard_count_, change.shard_count());

  for (pb::QueueDefinition& definition : *change.mutable_queues()) put_queue(std::move(definition));
  for (pb::RuleChange& rule : *change.mutable_rules()) put_rule(std::move(rule));
  for (const QueueId id : change.deleted_queues()) erase_queue(id);
  for (const std::string& id : change.erased_access_keys()) erase_access_key(id);
  for (pb::AccessKey& key : *change.mutable_access_keys()) put_access_key(std::move(key));
  for (pb::Record& record : *change.mutable_records()) put_record(std::move(record));
  for (const std::string& key : change.erased_records()) erase_record(key);
}

void Catalog::forget_expired(Instant now) {
  const std::unique_lock lock(mutex_);
  if (now < held_.first_expiry) return;
  held_.first_expiry = never;
  for (auto entry = held_.records.begin(); entry != held_.records.end();) {
    if (current(entry->second, now)) {
      held_.first_expiry = std::min(held_.first_expiry, expiry_of(entry->second));
      ++entry;
    } else {
      held_.size.records -= footprint_of(entry->second);
      entry = held_.records.erase(entry);
    }
  }
}

void Catalog::swap_contents(Catalog& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  if (installation_.id().empty()) installation_ = other.installation_;
  next_queue_id_ = std::max(next_queue_id_, other.next_queue_id_);
  shard_count_ = std::max(shard_count_, other.shard_count_);
  std::swap(held_, other.held_);
  if (held_.access_keys.size() + other.held_.access_keys.size() != 0) ++access_keys_version_;
}

// Serialised messages that are joined read as one, so the entries are copied one at a time and never all at once.
std::string Catalog::snapshot(Instant now) const {
  const std::shared_lock lock(mutex_);
  std::string bytes;
  bytes.reserve(static_cast<std::size_t>(held_.size.stored()));
  pb::CatalogChange piece;
  const auto flush = [&] {
    append_serialized(bytes, piece);
    piece.Clear();
  };
  piece.set_snapshot(true);
  *piece.mutable_installation() = installation_;
  piece.set_next_queue_id(next_queue_id_);
  piece.set_shard_count(shard_count_);
  flush();
  for (const auto& [id, queue] : held_.by_id) {
    *piece.add_queues() = queue->definition();
    flush();
  }
  for (const auto& [id, rules] : held_.rules) {
    for (const auto& [key, rule] : rules) *piece.add_rules() = rule;
    flush();
  }
  for (const AccessKeyPtr& key : held_.access_keys.list("", "", held_.access_keys.size())) {
    *piece.add_access_keys() = *key;
    flush();
  }
  for (const auto& [key, record] : held_.records) {
    if (current(record, now)) *piece.add_records() = record;
    flush();
  }
  return bytes;
}

const pb::RuleChange* Catalog::find_rule(QueueId queue, const Selector& selector) const {
  const auto rules = held_.rules.find(queue);
  if (rules == held_.rules.end()) return nullptr;
  const auto entry = rules->second.find({selector.kind(), selector.text()});
  return entry == rules->second.end() ? nullptr : &entry->second;
}

Footprint Catalog::footprint_of_rule(const pb::RuleChange& rule) const {
  const QueuePtr queue = queue_in(held_.by_id, rule.queue());
  return footprint_of(rule, queue ? queue->partitions() : 1);
}

Footprint Catalog::footprint_of_rules(QueueId queue) const {
  Footprint total;
  if (const auto rules = held_.rules.find(queue); rules != held_.rules.end()) {
    for (const auto& [key, rule] : rules->second) total += footprint_of_rule(rule);
  }
  return total;
}

void Catalog::put_queue(pb::QueueDefinition definition) {
  held_.size.definitions += footprint_of(definition);
  for (const ShardId shard : definition.shards()) ++held_.partitions_by_shard.at(shard);
  QueuePtr& queue = held_.by_id[definition.id()];
  if (queue) unlist_queue(*queue);
  queue = std::make_shared<const Queue>(std::move(definition), queue.get());
  erase_name(queue->name());
  held_.by_name.emplace(queue->name(), queue);
  held_.by_name_hashed.emplace(queue->name(), queue);
  if (queue->hidden()) held_.hidden_by_parent.emplace(queue->definition().parent(), queue->id());
  held_.audiences.erase(queue->definition().parent());
}

// Takes the queue out of the totals, and of every index but the one by id.
void Catalog::unlist_queue(const Queue& queue) {
  held_.size.definitions -= footprint_of(queue.definition());
  for (const ShardId shard : queue.definition().shards()) --held_.partitions_by_shard.at(shard);
  if (queue_in(held_.by_name, queue.name()).get() == &queue) erase_name(queue.name());
  held_.hidden_by_parent.erase({queue.definition().parent(), queue.id()});
  held_.audiences.erase(queue.is_topic() ? queue.id() : queue.definition().parent());
}

void Catalog::erase_queue(QueueId id) {
  const QueuePtr queue = queue_in(held_.by_id, id);
  if (!queue) return;
  unlist_queue(*queue);
  held_.size.definitions -= footprint_of_rules(id);
  held_.rules.erase(id);
  held_.by_id.erase(id);
}

void Catalog::erase_name(const std::string& name) {
  held_.by_name_hashed.erase(name);
  held_.by_name.erase(name);
}

void Catalog::put_rule(pb::RuleChange rule) {
  if (const pb::RuleChange* old = find_rule(rule.queue(), rule.selector()))
    held_.size.definitions -= footprint_of_rule(*old);
  auto& rules = held_.rules[rule.queue()];
  RuleKey key{rule.selector().kind(), rule.selector().text()};
  if (rule.has_rule()) {
    held_.size.definitions += footprint_of_rule(rule);
    rules[std::move(key)] = std::move(rule);
  } else {
    rules.erase(key);
  }
}

void Catalog::put_access_key(pb::AccessKey key) {
  erase_access_key(key.id());
  held_.size.definitions += footprint_of(key);
  held_.access_keys.add(std::move(key));
  ++access_keys_version_;
}

void Catalog::erase_access_key(const std::string& id) {
  const AccessKeyPtr old = held_.access_keys.erase(id);
  if (!old) return;
  held_.size.definitions -= footprint_of(*old);
  ++access_keys_version_;
}

void Catalog::put_record(pb::Record record) {
  erase_record(record.key());
  held_.size.records += footprint_of(record);
  held_.first_expiry = std::min(held_.first_expiry, expiry_of(record));
  std::string key = record.key();
  held_.records.emplace(std::move(key), std::move(record));
}

void Catalog::erase_record(const std::string& key) {
  if (const auto old = held_.records.extract(key)) held_.size.records -= footprint_of(old.mapped());
}

}  // namespace sluice
