// Listing, describing and purging queues.

#include <utility>

#include <absl/strings/ascii.h>

#include "api/admin/operations.h"
#include "api/common/audit.h"
#include "async/await.h"
#include "catalog/relatives.h"
#include "model/counters.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t queues_listed_max = 1000;
constexpr std::size_t page_entries_full = 4000;  // With the hidden queues, of which one queue may have dozens.
constexpr std::size_t sources_listed_max = 100;

struct Listed {
  QueuePtr queue;
  ChannelSet visible;
  std::optional<pb::Counts> counts;  // Empty if its shard did not answer.
};

Task<> count_one(Broker& broker, Listed& listed) {
  try {
    listed.counts = co_await api::count_visible(broker, listed.queue, listed.visible);
  } catch (const Refusal&) {
    listed.counts.reset();
  }
}

Task<> count_each(Broker& broker, std::vector<Listed>& queues) {
  std::vector<Task<>> calls;
  calls.reserve(queues.size());
  for (Listed& listed : queues) calls.push_back(count_one(broker, listed));
  if (!calls.empty()) co_await when_all(std::move(calls));
}

// For each kind of grant that the caller has only on some of the queue's channels, their selectors.
json::object describe_limits(const auth::Caller& caller, const Listed& listed) {
  json::object limits;
  const auto add = [&](std::string_view grant, const std::optional<ChannelSet>& channels) {
    if (!channels || !channels->confined()) return;
    json::array& selectors = limits[grant].emplace_array();
    for (const Selector& selector : channels->granted()) selectors.emplace_back(to_string(selector));
  };
  if (!caller.key() || !caller.key()->grants.name_channels()) return limits;
  add("view", listed.visible);
  add("send", caller.channels(auth::sending, *listed.queue));
  add("receive", caller.channels(auth::receiving, *listed.queue));
  add("manage", caller.channels(auth::purging, *listed.queue));
  return limits;
}

json::object describe_queue(const Call& call, const Listed& listed) {
  const Catalog& catalog = call.broker.catalog();
  const Queue& queue = *listed.queue;
  const pb::QueueDefinition& definition = queue.definition();
  json::object entry{{"name", public_name(catalog, queue)},
                     {"kind", "queue"},
                     {"fifo", queue.settings().fifo()},
                     {"partitions", queue.partitions()},
                     {"createdAt", definition.created_at()}};
  if (queue.is_topic() || queue.is_subscription()) {
    entry["kind"] = queue.is_topic() ? "topic" : "subscription";
  } else if (const QueuePtr parent = catalog.find(definition.parent())) {
    const pb::ConsumerGroup* group = find_group(parent->definition(), queue.id());
    entry["kind"] = group ? "consumerGroup" : "deadLetters";
    if (group) entry.emplace("displayName", group->oci().display_name());
  } else if (!definition.oci().display_name().empty()) {
    entry.emplace("displayName", definition.oci().display_name());
  }
  if (const std::string& separator = queue.settings().channel_separator(); !separator.empty())
    entry.emplace("channelSeparator", separator);
  const pb::DeadLetterPolicy& policy = queue.settings().dead_letter();
  if (const QueuePtr target = catalog.find(policy.queue_name())) {
    entry.emplace("deadLetterQueue", public_name(catalog, *target));
    if (!queue.is_subscription()) entry.emplace("maxReceiveCount", policy.receives_max());
  }
  // Warnings quote the policy, which may name other channels.
  const auto warnings = listed.visible.confined() ? std::vector<std::string>() : call.gate.policy_warnings(queue);
  if (!warnings.empty()) entry.emplace("policyWarnings", json::array(warnings.begin(), warnings.end()));
  if (json::object limits = describe_limits(call.caller, listed); !limits.empty())
    entry.emplace("limitedTo", std::move(limits));
  if (listed.counts) entry.emplace("figures", describe_counts(*listed.counts, false));
  return entry;
}

// Builds one list_queues response. add() must be given the catalog's queues in name order.
class Listing {
 public:
  explicit Listing(const Call& call)
      : call_(call),
        search_(absl::AsciiStrToLower(std::string(call.text("search")))),
        limit_(call.number("limit", 100, queues_listed_max)),
        with_hidden_(call.choice("hidden", {"false", "true"}) == 1) {
    const int order = call.choice("order", {"name", "backlog", "age"});
    if (order != 0) order_ = order == 1 ? pb::RankChannels::BACKLOG : pb::RankChannels::AGE;
    if (order_ && !call.text("after").empty()) {
      throw aws::invalid_parameter("after", call.text("after"), "Only a listing by name has pages.");
    }
  }

  Task<> add(const std::vector<QueuePtr>& queues) {
    std::vector<Listed> wanted;
    for (const QueuePtr& queue : queues) {
      if (!matches_search(*queue)) continue;
      if (const auto visible = call_.caller.visible_channels(*queue)) consider(queue, *visible, wanted);
    }
    co_await count_each(call_.broker, wanted);
    for (Listed& listed : wanted) keep(std::move(listed));
  }

  [[nodiscard]] json::object output() const {
    json::array queues;
    for (const Listed& listed : kept_) queues.emplace_back(describe_queue(call_, listed));
    json::object output{{"now", to_millis(Loop::current().now())}, {"total", total_}, {"queues", std::move(queues)}};
    if (more_) output.emplace("next", last_taken_);
    return output;
  }

 private:
  [[nodiscard]] bool matches_search(const Queue& queue) const {
    const auto has_it = [this](const std::string& name) {
      return search_.empty() || absl::AsciiStrToLower(name).find(search_) != std::string::npos;
    };
    return has_it(queue.name()) || has_it(queue.definition().oci().display_name());
  }

  void consider(const QueuePtr& queue, const ChannelSet& visible, std::vector<Listed>& wanted) {
    ++total_;
    if (!order_) {
      if (queue->name() <= call_.text("after")) return;
      more_ = taken_ == limit_ || kept_.size() + wanted.size() >= page_entries_full;
      if (more_) return;
      ++taken_;
      last_taken_ = queue->name();
    }
    if (!with_hidden_) return wanted.push_back({queue, visible});
    for (QueuePtr& member : family_of(call_.broker.catalog(), queue)) wanted.push_back({std::move(member), visible});
  }

  void keep(Listed listed) {
    if (!order_) return kept_.push_back(std::move(listed));
    const auto rank = [this](const Listed& one) {
      return rank_of(one.counts ? *one.counts : pb::Counts::default_instance(), *order_);
    };
    const auto place = std::ranges::upper_bound(kept_, rank(listed), std::greater<>(), rank);
    kept_.insert(place, std::move(listed));
    if (kept_.size() > limit_) kept_.pop_back();
  }

  const Call& call_;
  std::string search_;
  std::uint32_t limit_;
  bool with_hidden_;
  std::optional<pb::RankChannels::Order> order_;  // If empty, the order is by name.
  std::vector<Listed> kept_;
  std::uint64_t total_ = 0;
  std::uint32_t taken_ = 0;
  std::string last_taken_;
  bool more_ = false;
};

json::array name_permitted(const Call& call, const std::vector<QueuePtr>& queues, std::size_t limit) {
  json::array names;
  for (const QueuePtr& queue : queues) {
    if (names.size() == limit) break;
    if (call.caller.may(queue->is_subscription() ? listing_subscriptions : call.access, *queue))
      names.emplace_back(public_name(call.broker.catalog(), *queue));
  }
  return names;
}

// A queue's policy can allow or deny each action on its own.
json::object describe_rights(const Call& call, const Queue& queue) {
  const auth::Caller& caller = call.caller;
  const QueuePtr dead_letters = call.broker.catalog().find(queue.settings().dead_letter().queue_name());
  return {{"purge", caller.may(auth::purging, queue)},
          {"redrive", caller.may(starting_moves, queue)},
          {"delete", caller.may(auth::destroying, queue)},
          {"viewDeadLetters", dead_letters && caller.visible_channels(*dead_letters).has_value()}};
}

json::object describe_in_full(const Call& call, const Listed& listed) {
  const Catalog& catalog = call.broker.catalog();
  const Queue& queue = *listed.queue;
  json::object output = describe_queue(call, listed);
  output.emplace("now", to_millis(Loop::current().now()));
  output.emplace("shards", json::array(queue.definition().shards().begin(), queue.definition().shards().end()));
  output.emplace("hiddenQueues",
                 name_permitted(call, catalog.hidden_queues_of(queue.id()), queue.is_topic() ? 0 : queues_max));
  const Subscribers subscribers = subscribers_of(catalog, queue);
  std::vector<QueuePtr> sources = sources_of(catalog, queue);
  sources.insert(sources.end(), subscribers.dead_lettering.begin(), subscribers.dead_lettering.end());
  output.emplace("deadLetterSources", name_permitted(call, sources, sources_listed_max));
  if (json::array feeding = name_permitted(call, subscribers.feeding, sources_listed_max); !feeding.empty())
    output.emplace("fedBy", std::move(feeding));
  output.emplace("may", json::object{{"send", call.caller.may(auth::sending.on_any_channel(), queue)},
                                     {"receive", call.caller.may(auth::receiving.on_any_channel(), queue)},
                                     {"manage", call.caller.may(auth::configuring, queue)}});
  output.emplace("mayAlso", describe_rights(call, queue));
  return output;
}

}  // namespace

json::object describe_counts(const pb::Counts& counts, bool of_channel) {
  json::object figures;
  for (const Counter& counter : all_counters()) {
    if (counter.kind == Counter::stock) figures.emplace(counter.member, counter.in(counts));
  }
  figures.emplace("oldestAgeMillis", oldest_age(counts, Loop::current().now()).count());
  for (const Counter& counter : all_counters()) {
    if (counter.kind != Counter::stock && !of_channel) figures.emplace(counter.member, counter.in(counts));
  }
  return figures;
}

Task<json::object> list_queues(const Call& call) {
  Listing listing(call);
  co_await call.broker.walk_queues(std::bind_front(&Listing::add, &listing), call.request.cancellation);
  co_return listing.output();
}

Task<json::object> get_queue(const Call& call) {
  Listed listed{resolve_queue(call)};
  listed.visible = require_visible_channels(call, *listed.queue);
  co_await count_one(call.broker, listed);
  json::object output = describe_in_full(call, listed);
  // A subscription's endpoint and losses would tell of other channels.
  if (listed.queue->is_topic() ||
      (listed.queue->is_subscription() && call.caller.may(listing_subscriptions, *listed.queue))) {
    json::object own = co_await describe_topic_or_subscription(call, listed.queue);
    output.emplace(listed.queue->is_topic() ? "topic" : "subscription", std::move(own));
  }
  co_return output;
}

Task<json::object> purge_queue(const Call& call) {
  QueuePtr queue = resolve_holder(call);
  if (call.choice("everywhere", {"false", "true"}) == 1) co_return co_await purge_everywhere(call, std::move(queue));
  Selector selector = call.selector();
  const std::uint64_t messages = co_await count_held(call.broker, queue, selector);
  co_await api::purge(call, std::move(queue), std::move(selector));
  json::object output{{"messages", messages}};
  co_return output;
}

}  // namespace sluice::admin
