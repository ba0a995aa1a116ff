#include "catalog/footprint.h"

#include <string>

#include "catalog/queue.h"
#include "model/topics.h"

namespace sluice {
namespace {

// A node that reads a snapshot builds a second catalog beside its first. Meanwhile the snapshot's bytes are in a
// string, in a frame or a query's result, and in the buffer of a connection to the database.
constexpr std::int64_t parsed_copies = 2;
constexpr std::int64_t stored_copies = 3;

// The worst ratios of parsed size to text, which come from very short terms.
constexpr std::size_t filter_expansion = 32;
constexpr std::size_t policy_expansion = 8;

constexpr std::size_t tree_node_bytes = 48;  // Its links, and the allocator's rounding.

// What a partition takes in its shard once it has been used, even if it is empty. It has its own copy of each rule.
constexpr std::size_t partition_bytes = 2048;
constexpr std::size_t partition_rule_bytes = 128;

// What an access key takes once it has been used, beside its stored form.
constexpr std::size_t opened_key_bytes = 512;
constexpr std::size_t opened_grant_bytes = 192;
constexpr std::size_t rsa_key_expansion = 6;

// Adds up one entry.
class Tally {
 public:
  void add_fixed(std::size_t parsed, std::size_t stored) {
    parsed_ += parsed;
    stored_ += stored;
  }

  // A short string is held inside its object. The allocator rounds a long one up, by an eighth on average.
  void add_text(const std::string& text) {
    constexpr std::size_t short_bytes_max = 15;
    constexpr std::size_t tag_and_length_bytes = 3;
    if (text.empty()) return;
    const std::size_t apart = text.size() <= short_bytes_max ? 0 : text.size() + text.size() / 8 + 8;
    add_fixed(sizeof(std::string) + apart, tag_and_length_bytes + text.size());
  }

  void add_map(const google::protobuf::Map<std::string, std::string>& map) {
    constexpr std::size_t least_table_bytes = 64;
    constexpr std::size_t entry_bytes = 64;  // Its links, its share of the table, and an empty value.
    if (!map.empty()) add_fixed(least_table_bytes, 0);
    for (const auto& [key, value] : map) {
      add_fixed(entry_bytes, 5);
      add_text(key);
      add_text(value);
    }
  }

  // Memory that is held for the entry outside the catalog, and so only once.
  void add_outside(std::size_t bytes) { outside_ += bytes; }

  [[nodiscard]] Footprint footprint() const {
    const auto stored = static_cast<std::int64_t>(stored_);
    return {stored, parsed_copies * static_cast<std::int64_t>(parsed_) + stored_copies * stored +
                        static_cast<std::int64_t>(outside_)};
  }

 private:
  std::size_t parsed_ = 0;
  std::size_t stored_ = 0;
  std::size_t outside_ = 0;
};

void add_sqs(Tally& tally, const pb::SqsQueue& sqs) {
  tally.add_map(sqs.attributes());
  tally.add_map(sqs.tags());
  const auto policy = sqs.attributes().find("Policy");
  if (policy != sqs.attributes().end()) tally.add_outside(policy_expansion * policy->second.size());
}

// With its parsed options, its place in its topic's audience, and what its shard keeps of its deliveries.
void add_subscription(Tally& tally, const pb::QueueDefinition& queue) {
  constexpr std::size_t options_bytes = 256;
  constexpr std::size_t delivery_bytes = 1024;
  const auto filter = queue.sqs().attributes().find(std::string(filter_policy_attribute));
  const std::size_t filter_bytes = filter == queue.sqs().attributes().end() ? 0 : filter->second.size();
  tally.add_fixed(sizeof(pb::Subscription) + sizeof(pb::Relay) + options_bytes + filter_expansion * filter_bytes, 24);
  tally.add_outside(delivery_bytes + filter_expansion * filter_bytes);
  for (const std::string* text :
       {&queue.subscription().endpoint(), &queue.subscription().password(), &queue.subscription().principal(),
        &queue.settings().relay().queue_name(), &queue.settings().relay().selector().text()}) {
    tally.add_text(*text);
  }
}

void add_oci(Tally& tally, const pb::OciQueue& oci) {
  tally.add_fixed(sizeof oci, 8);
  tally.add_text(oci.display_name());
  tally.add_text(oci.compartment_id());
  tally.add_text(oci.encryption_key_id());
  tally.add_text(oci.defined_tags());
  tally.add_map(oci.freeform_tags());
}

void add_group(Tally& tally, const pb::ConsumerGroup& group) {
  const pb::OciConsumerGroup& oci = group.oci();
  tally.add_fixed(sizeof group + sizeof oci + sizeof(Queue::FanOutTarget) + filter_expansion * group.filter().size(),
                  48);
  tally.add_text(group.filter());
  tally.add_text(oci.display_name());
  tally.add_text(oci.defined_tags());
  tally.add_map(oci.freeform_tags());
}

}  // namespace

Footprint footprint_of(const pb::QueueDefinition& queue) {
  constexpr std::size_t index_bytes = 5 * tree_node_bytes;  // Its entries in the catalog's indexes, and shared counts.
  const std::size_t partitions = queue.shards_size();
  Tally tally;
  tally.add_fixed(
      index_bytes + sizeof(Queue) + sizeof(pb::Settings) + sizeof(pb::DeadLetterPolicy) + sizeof(pb::SqsQueue), 96);
  tally.add_fixed(partitions * (sizeof(Queue::Gauge) + sizeof(ShardId)), partitions * 2);
  tally.add_outside(partitions * partition_bytes);
  tally.add_text(queue.name());
  tally.add_fixed(sizeof(std::string) + queue.name().size(), 0);  // As a key of the index by name.
  tally.add_text(queue.settings().master_key());
  tally.add_text(queue.settings().dead_letter().queue_name());
  add_sqs(tally, queue.sqs());
  if (queue.has_subscription()) add_subscription(tally, queue);
  if (queue.has_oci()) add_oci(tally, queue.oci());
  for (const pb::ConsumerGroup& group : queue.groups()) add_group(tally, group);
  return tally.footprint();
}

Footprint footprint_of(const pb::RuleChange& rule, std::size_t partitions) {
  const std::string& selector = rule.selector().text();
  Tally tally;
  tally.add_fixed(tree_node_bytes + sizeof rule + sizeof(pb::Selector) + sizeof(pb::Rule), 48);
  tally.add_text(selector);
  tally.add_fixed(sizeof(std::string) + selector.size(), 0);  // As its key.
  tally.add_outside(partitions * (partition_rule_bytes + selector.size()));
  return tally.footprint();
}

Footprint footprint_of(const pb::AccessKey& key) {
  constexpr std::size_t index_bytes = 5 * tree_node_bytes;  // Its entries in three indexes, and its shared count.
  Tally tally;
  tally.add_fixed(index_bytes + sizeof key, 24);
  for (const std::string* text :
       {&key.id(), &key.sealed_secret(), &key.oci_public_key(), &key.oci_fingerprint(), &key.account()}) {
    tally.add_text(*text);
  }
  tally.add_outside(opened_key_bytes + 2 * key.id().size() + rsa_key_expansion * key.oci_public_key().size());
  for (const pb::AccessKey::Grant& grant : key.grants()) {
    tally.add_fixed(sizeof grant + sizeof(void*), 3);
    tally.add_text(grant.kind());
    tally.add_text(grant.text());
    tally.add_outside(opened_grant_bytes + grant.text().size());
  }
  return tally.footprint();
}

Footprint footprint_of(const pb::Record& record) {
  Tally tally;
  tally.add_fixed(tree_node_bytes + sizeof record, 12);
  tally.add_text(record.key());
  tally.add_fixed(sizeof(std::string) + record.key().size(), 0);  // As its key.
  tally.add_text(record.value());
  return tally.footprint();
}

}  // namespace sluice
