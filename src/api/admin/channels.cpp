// A queue's channels, and the rules on them.

#include <algorithm>
#include <cmath>

#include <boost/json/parse.hpp>

#include "api/admin/operations.h"
#include "model/channel_tree.h"
#include "model/rule_attributes.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t channels_ranked_max = 100;
constexpr std::size_t rule_body_bytes_max = 4096;

json::object describe_rule(const Selector& selector, const pb::Rule& rule) {
  return {{selector.kind() == Selector::PREFIX ? "prefix" : "channel", to_string(selector)},
          {"attributes", attributes_of_rule(rule)}};
}

// The rule at the level of this channel or branch. Those on the branches above it hold too.
std::optional<json::object> rule_in_force(const Catalog& catalog, const Queue& queue, const pb::Counts& counts) {
  SelectorMap<json::object> matching;
  const auto consider = [&](const Selector& selector) {
    if (const auto rule = catalog.rule(queue.id(), selector)) matching[selector] = describe_rule(selector, *rule);
  };
  Selector selector = exact_selector(counts.channel());
  consider(selector);
  for (selector.set_kind(Selector::PREFIX);; selector.mutable_text()->pop_back()) {
    consider(selector);
    if (selector.text().empty()) break;
  }
  Path path = path_of(counts.channel(), queue.settings().channel_separator());
  if (counts.branch()) path.pop_back();
  const json::object* rule = rule_at(matching, path.back());
  return rule ? std::optional(*rule) : std::nullopt;
}

json::object describe_ranking(const Call& call, const Queue& queue, const std::vector<pb::Counts>& ranked,
                              const pb::Counts& whole) {
  json::array channels;
  for (const pb::Counts& counts : ranked) {
    json::object entry = describe_counts(counts, true);
    // consumer_millis decays over time, so a total below 1 ms means that the queue is idle.
    const double share = whole.consumer_millis() < 1 ? 0 : counts.consumer_millis() / whole.consumer_millis();
    entry.insert({{"channel", counts.channel()},
                  {"consumerShare", std::min(share, 1.0)},
                  {"processingMillis", std::llround(counts.processing_millis())}});
    if (counts.branch()) entry.emplace("branchChannels", counts.channels());
    if (auto rule = rule_in_force(call.broker.catalog(), queue, counts)) entry.emplace("rule", *rule);
    channels.emplace_back(std::move(entry));
  }
  return {{"total", whole.channels()}, {"channels", std::move(channels)}};
}

json::object read_rule_body(const Call& call) {
  boost::system::error_code error;
  const std::string& text = call.request.body;
  const json::value body = text.size() <= rule_body_bytes_max ? json::parse(text, error) : json::value();
  const auto is_text = [](const json::key_value_pair& member) { return member.value().is_string(); };
  if (!body.is_object() || !std::ranges::all_of(body.get_object(), is_text)) {
    throw Error(aws::errors::malformed_input, "The body must be a JSON object of strings, in at most {} bytes.",
                rule_body_bytes_max);
  }
  return body.get_object();
}

}  // namespace

Task<json::object> rank_channels(const Call& call) {
  const QueuePtr queue = resolve_holder(call);
  pb::RankChannels request;
  *request.mutable_selector() = call.selector();
  request.set_order(static_cast<pb::RankChannels::Order>(call.choice("order", {"backlog", "age", "share"})));
  request.set_limit(call.number("limit", 20, channels_ranked_max));
  request.set_one_level(call.choice("branches", {"false", "true"}) == 1);
  if (request.one_level() && request.order() == pb::RankChannels::AGE)
    throw aws::invalid_parameter("order", "age", "Branches are ranked by backlog or share.");
  const std::vector<pb::Counts> ranked = co_await call.broker.rank_channels(queue, request, call.request.cancellation);
  // The total and the shares are of what the caller may see, which is at least what it selected.
  std::optional<ChannelSet> visible = call.caller.visible_channels(*queue);
  if (!visible || !visible->has_all(request.selector())) visible = ChannelSet({request.selector()}, {});
  const pb::Counts whole = co_await api::count_visible(call.broker, queue, std::move(*visible));
  co_return describe_ranking(call, *queue, ranked, whole);
}

Task<json::object> list_rules(const Call& call) {
  const QueuePtr queue = resolve_queue(call);
  const ChannelSet permitted = call.caller.require(call.access, *queue);
  json::array rules;
  for (const pb::RuleChange& set : call.broker.catalog().rules(queue->id())) {
    if (permitted.has_any(set.selector())) rules.emplace_back(describe_rule(set.selector(), set.rule()));
  }
  json::object output{{"rules", std::move(rules)}};
  co_return output;
}

Task<json::object> change_rule(const Call& call) {
  const QueueId queue = resolve_queue(call)->id();
  const Selector selector = call.selector();
  if (selector.kind() == Selector::ANY) throw aws::missing_parameter("channel or prefix");
  const json::object attributes = read_rule_body(call);
  co_await api::set_channel_rule(call, queue, selector, attributes);
  const std::optional<pb::Rule> rule = call.broker.catalog().rule(queue, selector);
  co_return describe_rule(selector, rule.value_or(pb::Rule()));
}

}  // namespace sluice::admin
