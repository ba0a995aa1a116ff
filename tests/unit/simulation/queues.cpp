#include "simulation/queues.h"

#include "support/simulated_broker.h"

namespace sluice {
namespace {

constexpr std::uint32_t receives_in_flaky = 1;
constexpr std::uint32_t receives_in_dead = 2;
constexpr std::uint32_t receives_in_a_group = 2;

}  // namespace

bool has_tenants(const Catalog& catalog) { return catalog.format_level() > first_format_level; }

QueueId create_simulated_queue(CatalogEdit& edit, const std::string& name) {
  pb::QueueDefinition definition;
  definition.set_name(name);
  pb::Settings& settings = *definition.mutable_settings() = plain_settings();
  settings.set_fifo(name == "ordered");
  settings.set_unencrypted(name == "plain");  // So that there is always a body that can be found and damaged.
  if (name == "grouped") {
    definition.set_dead_letter_deliveries(receives_in_a_group);
    definition.add_groups()->set_queue(edit.next_queue_id());
  } else if (name != "plain") {
    settings.set_partitions(name == "wide" || name == "flaky" ? 3 : 2);
  }
  if (has_tenants(edit.catalog()) && name != "dead" && name != "brief") settings.set_channel_separator("/");
  if (has_tenants(edit.catalog()) && name != "wide" && name != "dead") {
    settings.set_retry_delay_seconds_min(1);
    settings.set_retry_delay_seconds_max(2);
  }
  if (name == "flaky" || name == "dead") {
    settings.mutable_dead_letter()->set_queue_name(name == "flaky" ? "dead" : "flaky");
    settings.mutable_dead_letter()->set_receives_max(name == "flaky" ? receives_in_flaky : receives_in_dead);
    settings.mutable_dead_letter()->set_on_lapse(name == "flaky");
  }
  return edit.create_queue(definition);
}

void add_simulated_group(CatalogEdit& edit, bool filtered) {
  pb::QueueDefinition definition = edit.catalog().find("grouped")->definition();
  pb::ConsumerGroup& group = *definition.add_groups();
  group.set_queue(edit.next_queue_id());
  if (filtered) group.set_filter(std::string(":") + group_attribute);
  edit.update_queue(std::move(definition));
}

bool has_moves(const Queue& queue) { return queue.hidden() || queue.settings().has_dead_letter(); }

Millis least_retry_delay(const Queue& queue) {
  return has_moves(queue) ? 0ms : queue.settings().retry_delay_seconds_min() * 700ms;
}

bool holds_only_dead_letters(const Queue& queue) { return queue.hidden() && !queue.settings().has_dead_letter(); }

std::uint32_t receives_to_reach(const Queue& queue) {
  if (queue.hidden()) return receives_in_a_group;
  return queue.name() == "dead" ? receives_in_flaky : receives_in_dead;
}

QueueId family_of(const Catalog& catalog, const Queue& queue) {
  if (holds_only_dead_letters(queue)) return queue.definition().parent();
  return queue.name() == "dead" ? catalog.find("flaky")->id() : queue.id();
}

}  // namespace sluice
