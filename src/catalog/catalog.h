#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <boost/json/object.hpp>

#include "catalog/access_keys.h"
#include "catalog/footprint.h"
#include "catalog/queue.h"
#include "model/limits.h"
#include "model/selector.h"
#include "schema/format_level.h"
#include "schema/stored/audit.pb.h"
#include "schema/stored/catalog.pb.h"

namespace sluice {

class Audience;

// The committed queues, rules, access keys and records. Safe from any thread. Broker::change_catalog changes it.
class Catalog {
 public:
  // Null if there is none. Hidden queues are found too.
  [[nodiscard]] QueuePtr find(QueueId id) const;
  [[nodiscard]] QueuePtr find(std::string_view name) const;

  // In name order. The names of topics and subscriptions have their mark.
  enum class Listed { visible_queues, topics, subscriptions };
  [[nodiscard]] std::vector<QueuePtr> list(std::string_view prefix, std::string_view after, std::size_t limit,
                                           Listed wanted = Listed::visible_queues) const;
  [[nodiscard]] std::vector<QueuePtr> hidden_queues_of(QueueId parent) const;
  [[nodiscard]] QueuePtr dead_letter_queue_of(QueueId source) const;  // The hidden one, or null.
  [[nodiscard]] std::vector<QueuePtr> all_queues() const;
  [[nodiscard]] std::size_t queue_count() const;
  [[nodiscard]] std::size_t visible_queue_count() const;

  // It is built at the first call after a change to the topic's subscriptions.
  [[nodiscard]] std::shared_ptr<const Audience> audience_of(QueueId topic) const;

  // The rule set on exactly this selector.
  [[nodiscard]] std::optional<pb::Rule> rule(QueueId queue, const Selector& selector) const;
  [[nodiscard]] std::vector<pb::RuleChange> rules(QueueId queue) const;
  [[nodiscard]] std::size_t rule_count(QueueId queue) const;

  // The access keys, which cannot change while the result lives. Keep it for one expression.
  class LockedAccessKeys {
   public:
    LockedAccessKeys(std::shared_mutex& mutex, const AccessKeys& keys) : lock_(mutex), keys_(keys) {}
    const AccessKeys* operator->() const { return &keys_; }

   private:
    std::shared_lock<std::shared_mutex> lock_;
    const AccessKeys& keys_;
  };
  [[nodiscard]] LockedAccessKeys access_keys() const { return {mutex_, held_.access_keys}; }

  // 0 until this process has seen an access key. It rises with each change to them.
  [[nodiscard]] std::uint64_t access_keys_version() const { return access_keys_version_; }

  // Records past their expiry at `now` are left out.
  [[nodiscard]] std::optional<std::string> record(std::string_view key, Instant now) const;
  [[nodiscard]] std::vector<pb::Record> records(std::string_view key_prefix, Instant now, std::string_view after = {},
                                                std::size_t limit = SIZE_MAX) const;

  [[nodiscard]] const pb::Installation& installation() const { return installation_; }
  [[nodiscard]] QueueId next_queue_id() const;
  [[nodiscard]] std::uint32_t shard_count() const;

  // How many partitions each shard holds, those of hidden queues included.
  [[nodiscard]] std::vector<std::uint64_t> partitions_by_shard() const;

  [[nodiscard]] CatalogSize size() const;
  [[nodiscard]] CatalogSize growth_from(const pb::CatalogChange& change) const;

  // The highest level that may be stored or sent. It is below the newest only in a cluster that is not yet upgraded.
  [[nodiscard]] FormatLevel format_level() const { return format_level_; }
  void set_format_level(FormatLevel level) { format_level_ = level; }

  void apply(pb::CatalogChange change);
  void forget_expired(Instant now);

  // Takes all that `other` holds, in one step, and leaves it what this one held.
  void swap_contents(Catalog& other);

  // Gives the bytes of a CatalogChange that holds everything but the expired records.
  [[nodiscard]] std::string snapshot(Instant now) const;

 private:
  using RuleKey = std::pair<Selector::Kind, std::string>;

  struct Contents {
    std::map<QueueId, QueuePtr> by_id;
    std::map<std::string, QueuePtr, std::less<>> by_name;
    absl::flat_hash_map<std::string_view, QueuePtr> by_name_hashed;  // For fast lookup. Keys point into the queues.
    std::set<std::pair<QueueId, QueueId>> hidden_by_parent;
    std::map<QueueId, std::map<RuleKey, pb::RuleChange>> rules;
    mutable absl::flat_hash_map<QueueId, std::shared_ptr<const Audience>> audiences;
    AccessKeys access_keys;
    std::map<std::string, pb::Record, std::less<>> records;
    Instant first_expiry = never;  // No record expires earlier.
    std::vector<std::uint64_t> partitions_by_shard = std::vector<std::uint64_t>(shards_max);
    CatalogSize size;
  };

  [[nodiscard]] std::vector<QueuePtr> children_of(QueueId parent) const;
  [[nodiscard]] const pb::RuleChange* find_rule(QueueId queue, const Selector& selector) const;
  [[nodiscard]] Footprint footprint_of_rule(const pb::RuleChange& rule) const;
  [[nodiscard]] Footprint footprint_of_rules(QueueId queue) const;

  void put_queue(pb::QueueDefinition definition);
  void unlist_queue(const Queue& queue);
  void erase_queue(QueueId id);
  void erase_name(const std::string& name);
  void put_rule(pb::RuleChange rule);
  void put_access_key(pb::AccessKey key);
  void erase_access_key(const std::string& id);
  void put_record(pb::Record record);
  void erase_record(const std::string& key);

  std::atomic<FormatLevel> format_level_ = newest_format_level;
  std::atomic<std::uint64_t> access_keys_version_ = 0;
  mutable std::shared_mutex mutex_;
  mutable std::mutex audiences_mutex_;  // For those who share the lock above.
  pb::Installation installation_;       // Set before the server takes requests, and never again.
  QueueId next_queue_id_ = 1;
  std::uint32_t shard_count_ = 0;
  Contents held_;
};

// Builds one atomic change. catalog() shows the committed state, without this edit's own steps. A step throws
// InvalidInput if it sets something that needs a higher format level than the catalog's.
class CatalogEdit {
 public:
  CatalogEdit(const Catalog& catalog, Instant now);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] Instant now() const { return now_; }

  // The id that the next create_queue will give.
  [[nodiscard]] QueueId next_queue_id() const { return change_.next_queue_id(); }

  // Fills in the id, the placement and the times. The caller has checked that the name is free, and queues_max.
  QueueId create_queue(pb::QueueDefinition definition);

  // Takes a changed copy of a committed definition. As in create_queue, hidden queues are created, updated and deleted
  // to match. It may add one group, whose queue must be next_queue_id(). The caller has checked the groups' filters.
  void update_queue(pb::QueueDefinition definition);

  // Also deletes its messages, rules and hidden queues.
  void delete_queue(QueueId id);

  // A rule with nothing set is removed.
  void set_rule(QueueId queue, const Selector& selector, const pb::Rule& rule);

  // Changes only the attributes given. Throws InvalidInput on a bad name or value, or at rules_per_queue_max.
  void change_rule(QueueId queue, const Selector& selector, const boost::json::object& attributes);

  // The caller has checked access_keys_max, and that the id and the fingerprint are free or erased by this edit.
  void add_access_key(pb::AccessKey key);
  void erase_access_key(std::string id);

  // Start each key with the front end's name, as in "oci/work/".
  void put_record(std::string key, std::string value, Instant expires_at = never);
  void erase_record(std::string key);

  // Creates the Installation if there is none, and raises the number of shards to at least `shard_count`.
  void provision(std::uint32_t shard_count);

  // For the config file's queues, which must be set up however little memory is left.
  void waive_memory_limit() { memory_limit_waived_ = true; }
  [[nodiscard]] bool memory_limit_waived() const { return memory_limit_waived_; }

  // The audit trail records the steps of an edit that has an actor.
  void set_actor(pb::Actor actor) { actor_ = std::move(actor); }
  [[nodiscard]] const std::optional<pb::Actor>& actor() const { return actor_; }

  // An entry for something that was done outside the catalog, such as a purge.
  void add_deed(pb::AuditEntry deed) { deeds_.push_back(std::move(deed)); }
  [[nodiscard]] const std::vector<pb::AuditEntry>& deeds() const { return deeds_; }
  [[nodiscard]] bool has_only_deeds() const { return empty() && !deeds_.empty(); }

  [[nodiscard]] const pb::CatalogChange& change() const { return change_; }
  [[nodiscard]] bool empty() const;

 private:
  void put_with_hidden_queues(pb::QueueDefinition definition);
  QueueId put_hidden_queue(pb::QueueDefinition wanted);
  void place(pb::QueueDefinition& definition);
  [[nodiscard]] ShardId shard_of_parent(QueueId parent) const;

  const Catalog& catalog_;
  Instant now_;
  pb::CatalogChange change_;
  std::map<QueueId, std::size_t> rules_added_;
  std::vector<std::uint64_t> partitions_by_shard_;  // With this edit's new queues. Empty until the first of them.
  bool memory_limit_waived_ = false;
  std::optional<pb::Actor> actor_;
  std::vector<pb::AuditEntry> deeds_;
};

using CatalogEditor = std::function<void(CatalogEdit&)>;

}  // namespace sluice
