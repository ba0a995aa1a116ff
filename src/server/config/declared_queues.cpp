#include "server/config/declared_queues.h"

#include <stdexcept>

#include "async/await.h"
#include "base/text.h"
#include "catalog/relatives.h"
#include "model/queue_attributes.h"
#include "model/redrive_policy.h"
#include "model/settings.h"
#include "model/tags.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

constexpr std::string_view retention_attribute = "MessageRetentionPeriod";

Task<bool> may_hold_older_than(Broker& broker, QueuePtr queue, Seconds age) {
  const std::vector<QueuePtr> family = family_of(broker.catalog(), queue);
  try {
    for (const QueuePtr& member : family) {
      Selector everything;
      const pb::Counts counts = co_await broker.count(member, std::move(everything));
      if (counts.oldest_sent_at() != 0 && from_millis(counts.oldest_sent_at()) + age <= Loop::current().now())
        co_return true;
    }
  } catch (const Refusal&) {
    co_return true;
  }
  co_return false;
}

// Skips a shorter retention period if it could expire existing messages. No other setting destroys messages at once.
Task<> spare_old_messages(Broker& broker, DeclaredQueue& declared) {
  const QueuePtr queue = broker.catalog().find(declared.name);
  const json::value* declared_seconds = declared.attributes.if_contains(retention_attribute);
  const auto seconds = declared_seconds ? parse_number<std::uint32_t>(declared_seconds->as_string()) : std::nullopt;
  if (!queue || !seconds || *seconds >= queue->settings().retention_seconds()) co_return;
  const bool harmful = co_await may_hold_older_than(broker, queue, Seconds(*seconds));
  if (!harmful) co_return;
  declared.attributes.erase(retention_attribute);
  log_warning(fmt::format("{}not applied at this start, because {} may hold messages older than that",
                          declared.places_of_attributes.find(retention_attribute)->second, declared.name));
}

// Turns the declarations into catalog changes. It reads only the edit's catalog, so it is safe for nodes that start
// together: the later ones find nothing left to do.
class Reconciler {
 public:
  Reconciler(const Declarations& declarations, CatalogEdit& edit) : declarations_(declarations), edit_(edit) {}

  void run() {
    for_each_queue(&Reconciler::define);
    for_each_queue(&Reconciler::put);
  }

 private:
  void for_each_queue(void (Reconciler::*step)(const DeclaredQueue&)) {
    for (const DeclaredQueue& declared : declarations_.queues) {
      try {
        (this->*step)(declared);
      } catch (const std::runtime_error& error) {
        throw declared.locate(error.what());
      }
    }
  }

  [[nodiscard]] std::optional<pb::QueueDefinition> find(const std::string& name) const {
    if (const auto declared = wanted_.find(name); declared != wanted_.end()) return declared->second;
    const QueuePtr queue = edit_.catalog().find(name);
    return queue ? std::optional(queue->definition()) : std::nullopt;
  }

  void define(const DeclaredQueue& declared) {
    pb::QueueDefinition definition = find(declared.name).value_or(default_definition(declared.name));
    write_attributes(declarations_.here, declared.attributes, definition);
    write_tags(declared.tags, definition);
    check_settings(definition);
    wanted_.emplace(declared.name, std::move(definition));
  }

  void put(const DeclaredQueue& declared) {
    const pb::QueueDefinition& wanted = wanted_.at(declared.name);
    if (declared.attributes.contains(redrive_policy)) {
      check_dead_letter_queue(declarations_.here, wanted, [&](const std::string& name) { return find(name); });
    }
    const QueuePtr existing = edit_.catalog().find(declared.name);
    if (!existing) {
      if (edit_.catalog().queue_count() + created_++ >= queues_max) {
        throw std::runtime_error(fmt::format("the server holds at most {} queues", queues_max));
      }
      return put_rules(declared, edit_.create_queue(wanted));
    }
    if (find_differing_attribute(declarations_.here, declared.attributes, existing->definition()) ||
        !has_tags(existing->definition(), declared.tags)) {
      edit_.update_queue(wanted);
    }
    put_rules(declared, existing->id());
  }

  void put_rules(const DeclaredQueue& declared, QueueId queue) {
    for (const DeclaredRule& rule : declared.rules) edit_.change_rule(queue, rule.selector, rule.attributes);
  }

  const Declarations& declarations_;
  CatalogEdit& edit_;
  std::map<std::string, pb::QueueDefinition> wanted_;
  std::size_t created_ = 0;
};

Task<> reconcile(Declarations declarations, Broker& broker, Keyring& keyring) {
  if (!broker.current()) co_await broker.become_current();
  for (DeclaredQueue& declared : declarations.queues) co_await spare_old_messages(broker, declared);
  int queues = 0;
  int rules = 0;
  int topics = 0;
  pb::Actor config_file;
  config_file.set_api("config");
  CatalogEditor change = [&](CatalogEdit& edit) {
    edit.set_actor(config_file);
    edit.waive_memory_limit();
    Reconciler(declarations, edit).run();
    queues = edit.change().queues_size();
    rules = edit.change().rules_size();
    put_declared_topics(declarations.topics, declarations.here, edit);
    topics = edit.change().queues_size() - queues;
  };
  co_await broker.change_catalog(std::move(change));
  if (queues + rules != 0)
    log_info(fmt::format("Created or changed from the config: queues {}, rules {}", queues, rules));
  const int subscriptions =
      co_await put_declared_subscriptions(declarations.topics, declarations.here, broker, keyring, config_file);
  if (topics + subscriptions != 0)
    log_info(fmt::format("Created or changed from the config: topics {}, subscriptions {}", topics, subscriptions));
}

}  // namespace

void apply_declarations(const Declarations& declarations, Broker& broker, Keyring& keyring, Loop& loop) {
  if (declarations.queues.empty() && declarations.topics.empty()) return;
  try {
    block_on(loop, reconcile(declarations, broker, keyring));
  } catch (const Refusal& refusal) {
    throw std::runtime_error(fmt::format("the declared queues and topics could not be stored: {}", refusal.what()));
  }
}

}  // namespace sluice
