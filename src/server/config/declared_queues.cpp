#include "cli/declared_queues.h"

#include <set>
#include <stdexcept>

#include "admin/names.h"
#include "base/log.h"
#include "base/text.h"
#include "runtime/block_on.h"
#include "sqs/channel_rules.h"
#include "sqs/definition.h"
#include "sqs/input.h"
#include "sqs/queue_attributes.h"
#include "sqs/redrive_policy.h"
#include "sqs/settings.h"
#include "sqs/tags.h"

namespace sluice {
namespace {

constexpr std::string_view retention_attribute = "MessageRetentionPeriod";

// Blames the attribute that the error names first, or else the queue.
std::runtime_error locate(const DeclaredQueue& queue, std::string_view what) {
  std::size_t first = std::string_view::npos;
  std::string place = queue.place;
  for (const auto& [name, place_of_attribute] : queue.places_of_attributes) {
    if (what.find(name) >= first) continue;
    first = what.find(name);
    place = place_of_attribute;
  }
  return std::runtime_error(place + std::string(what));
}

Task<bool> may_hold_older_than(Broker& broker, QueuePtr queue, Seconds age) {
  const std::vector<QueuePtr> family = admin::family_of(broker.catalog(), queue);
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

// A shorter retention is the one setting that would destroy messages on the spot.
Task<> spare_old_messages(Broker& broker, DeclaredQueue& declared) {
  const QueuePtr queue = broker.catalog().find(declared.name);
  const auto seconds =
      parse_number<std::uint32_t>(sqs::optional_text(declared.attributes, retention_attribute).value_or(""));
  if (!queue || !seconds || *seconds >= queue->settings().retention_seconds()) co_return;
  const bool harmful = co_await may_hold_older_than(broker, queue, Seconds(*seconds));
  if (!harmful) co_return;
  declared.attributes.erase(retention_attribute);
  log_warning(fmt::format("{}not applied at this start, because {} may hold messages older than that",
                          declared.places_of_attributes.find(retention_attribute)->second, declared.name));
}

// Turns the declarations into steps. It reads only the edit's catalog, so nodes that start together agree: the later
// ones find nothing left to do.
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
        throw locate(declared, error.what());
      }
    }
  }

  [[nodiscard]] std::optional<pb::QueueDefinition> find(const std::string& name) const {
    if (const auto declared = wanted_.find(name); declared != wanted_.end()) return declared->second;
    const QueuePtr queue = edit_.catalog().find(name);
    return queue ? std::optional(queue->definition()) : std::nullopt;
  }

  void define(const DeclaredQueue& declared) {
    pb::QueueDefinition definition = find(declared.name).value_or(sqs::default_definition(declared.name));
    sqs::write_attributes(declarations_.options, declared.attributes, definition);
    sqs::write_tags(declared.tags, definition);
    sqs::check_settings(definition);
    wanted_.emplace(declared.name, std::move(definition));
  }

  void put(const DeclaredQueue& declared) {
    const pb::QueueDefinition& wanted = wanted_.at(declared.name);
    if (declared.attributes.contains(sqs::redrive_policy)) {
      sqs::check_dead_letter_queue(declarations_.options, wanted, [&](const std::string& name) { return find(name); });
    }
    const QueuePtr existing = edit_.catalog().find(declared.name);
    if (!existing) {
      if (edit_.catalog().queue_count() + created_++ >= queues_max) {
        throw std::runtime_error(fmt::format("the server holds at most {} queues", queues_max));
      }
      return put_rules(declared, edit_.create_queue(wanted));
    }
    if (sqs::find_differing_attribute(declarations_.options, declared.attributes, existing->definition()) ||
        !sqs::has_tags(existing->definition(), declared.tags)) {
      edit_.update_queue(wanted);
    }
    put_rules(declared, existing->id());
  }

  void put_rules(const DeclaredQueue& declared, QueueId queue) {
    std::size_t count = edit_.catalog().rule_count(queue);
    for (const DeclaredRule& declared_rule : declared.rules) {
      const std::optional<pb::Rule> before = edit_.catalog().rule(queue, declared_rule.selector);
      pb::Rule rule = before.value_or(pb::Rule());
      const std::string unchanged = rule.SerializeAsString();
      sqs::write_rule(rule, declared_rule.attributes);
      if (rule.SerializeAsString() == unchanged) continue;
      if (!before && ++count > rules_per_queue_max) {
        throw std::runtime_error(fmt::format("a queue has at most {} channel rules", rules_per_queue_max));
      }
      edit_.set_rule(queue, declared_rule.selector, rule);
    }
  }

  const Declarations& declarations_;
  CatalogEdit& edit_;
  std::map<std::string, pb::QueueDefinition> wanted_;
  std::size_t created_ = 0;
};

Task<> reconcile(Declarations declarations, Broker& broker) {
  if (!broker.current()) co_await broker.become_current();
  for (DeclaredQueue& declared : declarations.queues) co_await spare_old_messages(broker, declared);
  int queues = 0;
  int rules = 0;
  sqs::Edit change = [&](CatalogEdit& edit) {
    Reconciler(declarations, edit).run();
    queues = edit.change().queues_size();
    rules = edit.change().rules_size();
  };
  co_await broker.change_catalog(std::move(change));
  if (queues + rules != 0)
    log_info(fmt::format("Created or changed from the config: queues {}, rules {}", queues, rules));
}

}  // namespace

void apply_declarations(const Declarations& declarations, Broker& broker, Loop& loop) {
  if (declarations.queues.empty()) return;
  try {
    block_on(loop, reconcile(declarations, broker));
  } catch (const Refusal& refusal) {
    throw std::runtime_error(fmt::format("the declared queues could not be stored: {}", refusal.what()));
  }
}

}  // namespace sluice
