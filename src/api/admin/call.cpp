#include "api/admin/call.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "api/admin/operations.h"
#include "base/text.h"
#include "catalog/relatives.h"
#include "model/characters.h"
#include "model/topics.h"

namespace sluice::admin {

std::string_view Call::text(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? std::string_view() : found->second;
}

std::uint32_t Call::number(std::string_view name, std::uint32_t fallback, std::uint32_t high) const {
  if (text(name).empty()) return fallback;
  const std::uint32_t value = parse_number<std::uint32_t>(text(name)).value_or(0);
  if (value < 1 || value > high) {
    throw aws::invalid_parameter(name, text(name), fmt::format("It must be a whole number from 1 to {}.", high));
  }
  return value;
}

Selector Call::selector() const {
  const std::string_view channel = text("channel");
  const std::string_view prefix = text("prefix");
  if (!channel.empty() && !prefix.empty()) throw aws::invalid_parameter("prefix", prefix, "It cannot go with channel.");
  if (!prefix.empty() && !prefix.ends_with('*')) throw aws::invalid_parameter("prefix", prefix, "It must end in *.");
  Selector selector = channel.empty() ? parse_selector(prefix) : exact_selector(channel);
  if (!selector.text().empty() && !is_channel_id(selector.text())) {
    throw aws::invalid_parameter(channel.empty() ? "prefix" : "channel", selector.text(),
                                 "It must be at most 256 bytes of UTF-8, with no control character.");
  }
  return selector;
}

int Call::choice(std::string_view name, const std::vector<std::string_view>& choices) const {
  if (text(name).empty()) return 0;
  const auto found = std::ranges::find(choices, text(name));
  if (found == choices.end()) {
    throw aws::invalid_parameter(name, text(name), fmt::format("It must be one of {}.", fmt::join(choices, ", ")));
  }
  return static_cast<int>(found - choices.begin());
}

QueuePtr resolve_queue(const Call& call) {
  const std::string_view name = call.path_arguments.front();
  const Catalog& catalog = call.broker.catalog();
  if (has_topic_mark(name)) {
    if (QueuePtr found = find_topic_or_subscription(call, name, call.access, call.selector())) return found;
    throw no_such_topic(name);
  }
  const std::string_view owner_name = owner_in_name(name);
  if (const QueuePtr owner = api::find_permitted_channels(call, owner_name, call.access, call.selector()).queue) {
    for (const QueuePtr& member : family_of(catalog, owner)) {
      if (public_name(catalog, *member) == name) return member;
    }
  }
  throw Refusal(pb::NO_SUCH_QUEUE);
}

QueuePtr resolve_holder(const Call& call) {
  QueuePtr queue = resolve_queue(call);
  if (queue->is_topic() && call.text("everywhere") != "true")
    throw Error(errors::conflict, "A topic keeps no messages. Name one of its subscriptions.");
  return queue;
}

Error no_such_topic(std::string_view name) {
  return {errors::no_such_queue, "The {} does not exist.", owner_in_name(name) == name ? "topic" : "subscription"};
}

std::string shown_id(const Catalog& catalog, const Queue& queue, const Delivery& message) {
  if (queue.is_subscription()) return published_id(catalog, message.body, message.id);
  return std::string(message_uuid(catalog, message.id).text());
}

ChannelSet require_visible_channels(const Call& call, const Queue& queue) {
  std::optional<ChannelSet> visible = call.caller.visible_channels(queue);
  return visible ? std::move(*visible) : call.caller.require(auth::inspecting, queue);
}

}  // namespace sluice::admin
