#include "catalog/audit_changes.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/utf8.h"
#include "catalog/relatives.h"
#include "model/queue_attributes.h"
#include "model/rule_attributes.h"
#include "model/topic_attributes.h"
#include "model/topics.h"

namespace sluice {
namespace {

// All that a user can set on something, by the names that the APIs use. What is unset is absent.
using Properties = std::map<std::string, std::string>;

void put_if_set(Properties& properties, std::string name, std::string value) {
  if (!value.empty()) properties.emplace(std::move(name), std::move(value));
}

// For a queue and for a consumer group.
template <class Holder>
void put_oci_properties(Properties& properties, const Holder& holder) {
  put_if_set(properties, "displayName", holder.oci().display_name());
  put_if_set(properties, "definedTags", holder.oci().defined_tags());
  for (const auto& [name, value] : holder.oci().freeform_tags()) properties.emplace("freeformTag:" + name, value);
}

Properties properties_of(const pb::QueueDefinition& queue) {
  Properties properties;
  for (const Setting& setting : all_settings()) {
    if (setting.fifo_only && !queue.settings().fifo()) continue;
    if (auto value = value_in_effect(setting, queue)) properties.emplace(setting.name, std::move(*value));
  }
  for (const auto& [name, value] : queue.sqs().tags()) properties.emplace("tag:" + name, value);
  put_oci_properties(properties, queue);
  put_if_set(properties, "compartmentId", queue.oci().compartment_id());
  put_if_set(properties, "customEncryptionKeyId", queue.oci().encryption_key_id());
  properties.emplace("deadLetterQueueDeliveryCount", std::to_string(queue.dead_letter_deliveries()));
  if (queue.oci().large_messages()) properties.emplace("capability:LARGE_MESSAGES", "true");
  return properties;
}

// Or a subscription's. Never the password.
Properties properties_of_topic(const pb::QueueDefinition& definition) {
  Properties properties;
  for (const auto& attribute : attributes_of_topic({}, definition))
    put_if_set(properties, attribute.key(), std::string(attribute.value().as_string()));
  // As they read back, these two may have ARNs, and the catalog does not know the account or the region.
  properties.erase("RedrivePolicy");
  put_if_set(properties, "deadLetterQueue", definition.settings().dead_letter().queue_name());
  if (!stored_attribute(definition, "Policy")) properties.erase("Policy");
  for (const auto& [name, value] : definition.sqs().tags()) properties.emplace("tag:" + name, value);
  if (definition.has_subscription())
    properties.emplace("state",
                       definition.subscription().state() == pb::Subscription::PENDING ? "pending" : "confirmed");
  return properties;
}

Properties without_defaults(Properties chosen, const Properties& defaults) {
  std::erase_if(chosen, [&](const auto& each) {
    const auto usual = defaults.find(each.first);
    return usual != defaults.end() && usual->second == each.second;
  });
  return chosen;
}

Properties properties_of(const pb::ConsumerGroup& group) {
  Properties properties{{"isEnabled", group.disabled() ? "false" : "true"}};
  put_oci_properties(properties, group);
  put_if_set(properties, "filter", group.filter());
  if (group.has_dead_letter_deliveries())
    properties.emplace("deadLetterQueueDeliveryCount", std::to_string(group.dead_letter_deliveries()));
  return properties;
}

Properties properties_of(const pb::Rule& rule) {
  Properties properties;
  for (const RuleAttribute& attribute : all_rule_attributes()) {
    if (auto value = attribute.codec.read(rule)) properties.emplace(attribute.name, std::move(*value));
  }
  return properties;
}

// Never the secret.
Properties properties_of(const pb::AccessKey& key) {
  Properties properties;
  for (const pb::AccessKey::Grant& grant : key.grants()) {
    std::string& texts = properties[grant.kind()];
    texts.append(texts.empty() ? "" : ", ").append(grant.text());
  }
  put_if_set(properties, "account", key.account());
  put_if_set(properties, "ociFingerprint", key.oci_fingerprint());
  if (key.expires_at() != 0) properties.emplace("expires", to_rfc3339(expiry_of(key)));
  return properties;
}

std::string cut_audited_value(std::string value) {
  if (value.size() <= audit_value_bytes_max) return value;
  std::size_t length = audit_value_bytes_max - 3;
  while (length > 0 && is_continuation_byte(value[length])) --length;
  return value.substr(0, length) + "...";
}

// Returns whether anything differs.
bool list_differences(pb::AuditEntry& entry, const Properties& before, const Properties& after) {
  std::map<std::string, std::pair<std::optional<std::string>, std::optional<std::string>>> values;
  for (const auto& [name, value] : before) values[name].first = value;
  for (const auto& [name, value] : after) values[name].second = value;
  std::size_t bytes = 0;
  for (const auto& [name, pair] : values) {
    if (pair.first == pair.second) continue;
    pb::AuditEntry::Change change;
    change.set_name(name);
    if (pair.first) change.set_before(cut_audited_value(*pair.first));
    if (pair.second) change.set_after(cut_audited_value(*pair.second));
    if (bytes + change.ByteSizeLong() > audit_changes_bytes_max) {
      entry.set_changes_omitted(entry.changes_omitted() + 1);
    } else {
      bytes += change.ByteSizeLong();
      *entry.add_changes() = std::move(change);
    }
  }
  return !entry.changes().empty();
}

class StepDescriber {
 public:
  explicit StepDescriber(const CatalogEdit& edit) : edit_(edit), catalog_(edit.catalog()) {}

  std::vector<pb::AuditEntry> run() {
    const pb::CatalogChange& change = edit_.change();
    for (const pb::QueueDefinition& queue : change.queues()) {
      if (queue.topic()) {
        describe_topic(queue);
      } else if (queue.has_subscription()) {
        describe_subscription(queue);
      } else if (queue.parent() == 0) {  // The other hidden queues only follow their owner's definition.
        describe_queue(queue);
      }
    }
    for (const pb::RuleChange& rule : change.rules()) describe_rule(rule);
    const std::set<QueueId> deleted(change.deleted_queues().begin(), change.deleted_queues().end());
    for (const QueueId id : change.deleted_queues()) {
      const QueuePtr queue = catalog_.find(id);
      if (queue && !deleted.contains(queue->definition().parent())) describe_deletion(*queue);
    }
    for (const pb::AccessKey& key : change.access_keys()) {
      list_differences(add(pb::AuditEntry::CREATE_KEY, "", key.id()), {}, properties_of(key));
    }
    // The keys that a creation erases had expired.
    if (change.access_keys().empty()) {
      for (const std::string& id : change.erased_access_keys()) add(pb::AuditEntry::REVOKE_KEY, "", id);
    }
    return std::move(entries_);
  }

 private:
  pb::AuditEntry& add(pb::AuditEntry::Action action, const std::string& queue, const std::string& subject = {}) {
    pb::AuditEntry& entry = entries_.emplace_back();
    *entry.mutable_actor() = *edit_.actor();
    entry.set_action(action);
    entry.set_queue(queue);
    entry.set_subject(subject);
    return entry;
  }

  void keep_last_if_different(const Properties& before, const Properties& after) {
    if (!list_differences(entries_.back(), before, after)) entries_.pop_back();
  }

  void describe_queue(const pb::QueueDefinition& queue) {
    const QueuePtr before = catalog_.find(queue.id());
    if (before) {
      add(pb::AuditEntry::CHANGE_QUEUE, queue.name());
      keep_last_if_different(properties_of(before->definition()), properties_of(queue));
    } else {
      created_.emplace(queue.id(), queue.name());
      pb::QueueDefinition plain = default_definition(queue.name());
      *plain.mutable_shards() = queue.shards();  // A default may depend on how many there are.
      const Properties chosen = without_defaults(properties_of(queue), properties_of(plain));
      list_differences(add(pb::AuditEntry::CREATE_QUEUE, queue.name()), {}, chosen);
    }
    describe_groups(before ? before->definition() : pb::QueueDefinition::default_instance(), queue);
  }

  void describe_topic(const pb::QueueDefinition& topic) {
    if (const QueuePtr before = catalog_.find(topic.id())) {
      add(pb::AuditEntry::CHANGE_TOPIC, topic.name());
      return keep_last_if_different(properties_of_topic(before->definition()), properties_of_topic(topic));
    }
    created_.emplace(topic.id(), topic.name());
    const Properties defaults = properties_of_topic(default_topic(std::string_view(topic.name()).substr(1)));
    list_differences(add(pb::AuditEntry::CREATE_TOPIC, topic.name()), {},
                     without_defaults(properties_of_topic(topic), defaults));
  }

  // One that its link has ended stays in the catalog for a while, so that it can be restored.
  void describe_subscription(const pb::QueueDefinition& after) {
    const QueuePtr before = catalog_.find(after.id());
    const std::string& endpoint = after.subscription().endpoint();
    if (!is_subscribed(after.subscription(), edit_.now())) {
      if (before) describe_deletion(*before);
      return;
    }
    Properties properties = properties_of_topic(after);
    if (before && is_subscribed(before->definition().subscription(), edit_.now())) {
      if (before->definition().subscription().password() != after.subscription().password())
        properties.emplace("password", "(a new one)");
      add(pb::AuditEntry::CHANGE_SUBSCRIPTION, after.name(), endpoint);
      return keep_last_if_different(properties_of_topic(before->definition()), properties);
    }
    created_.emplace(after.id(), after.name());
    const Properties defaults{{std::string(raw_delivery_attribute), "false"}, {"state", "confirmed"}};
    list_differences(add(pb::AuditEntry::SUBSCRIBE, after.name(), endpoint), {},
                     without_defaults(std::move(properties), defaults));
  }

  void describe_deletion(const Queue& queue) {
    const pb::Subscription& subscription = queue.definition().subscription();
    if (!queue.has_parent()) {
      add(queue.is_topic() ? pb::AuditEntry::DELETE_TOPIC : pb::AuditEntry::DELETE_QUEUE, queue.name());
    } else if (queue.is_subscription() && is_subscribed(subscription, edit_.now())) {
      add(pb::AuditEntry::UNSUBSCRIBE, queue.name(), subscription.endpoint());
    }
  }

  void describe_groups(const pb::QueueDefinition& before, const pb::QueueDefinition& after) {
    const auto add_for = [&](pb::AuditEntry::Action action, const pb::ConsumerGroup& group) {
      add(action, group.queue() == after.id() ? after.name() : public_group_name(after.name(), group.queue()),
          group.oci().display_name());
    };
    for (const pb::ConsumerGroup& group : after.groups()) {
      const pb::ConsumerGroup* old = find_group(before, group.queue());
      add_for(old ? pb::AuditEntry::CHANGE_GROUP : pb::AuditEntry::CREATE_GROUP, group);
      if (old) {
        keep_last_if_different(properties_of(*old), properties_of(group));
      } else {
        Properties chosen = properties_of(group);
        chosen.erase("displayName");  // It is the entry's subject.
        list_differences(entries_.back(), {}, chosen);
      }
    }
    for (const pb::ConsumerGroup& old : before.groups()) {
      if (!find_group(after, old.queue())) add_for(pb::AuditEntry::DELETE_GROUP, old);
    }
  }

  void describe_rule(const pb::RuleChange& rule) {
    const QueuePtr queue = catalog_.find(rule.queue());
    const std::string name = queue ? public_name(catalog_, *queue) : created_[rule.queue()];
    *add(pb::AuditEntry::CHANGE_RULE, name).mutable_selector() = rule.selector();
    keep_last_if_different(properties_of(catalog_.rule(rule.queue(), rule.selector()).value_or(pb::Rule())),
                           properties_of(rule.rule()));
  }

  const CatalogEdit& edit_;
  const Catalog& catalog_;
  std::map<QueueId, std::string> created_;  // The names of this edit's new queues.
  std::vector<pb::AuditEntry> entries_;
};

}  // namespace

std::vector<pb::AuditEntry> describe_steps(const CatalogEdit& edit) {
  return edit.actor() ? StepDescriber(edit).run() : std::vector<pb::AuditEntry>();
}

}  // namespace sluice
