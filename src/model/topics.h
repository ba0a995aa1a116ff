#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/names.h"
#include "model/selector.h"
#include "schema/format_level.h"
#include "schema/stored/catalog.pb.h"

// The names, limits and first definitions of topics and subscriptions.
//
// Both are hidden queues. Their names, which grants and commands use too, are @orders and @orders:<uuid>.

namespace sluice {

constexpr FormatLevel topics_level = 2;
constexpr char topic_mark = '@';

constexpr std::size_t subscriptions_per_topic_max = 10'000;
constexpr std::uint32_t published_bytes_default = 256 << 10;
constexpr std::uint64_t backlog_bytes_default = 1 << 30;
constexpr std::uint64_t backlog_messages_max = 1'000'000;
constexpr std::chrono::hours confirmation_lifetime{48};

// Those that the catalog reads. They are kept as text, beside the others.
constexpr std::string_view raw_delivery_attribute = "RawMessageDelivery";
constexpr std::string_view filter_policy_attribute = "FilterPolicy";
constexpr std::string_view filter_scope_attribute = "FilterPolicyScope";
constexpr std::string_view delivery_policy_attribute = "DeliveryPolicy";
constexpr std::string_view signature_version_attribute = "SignatureVersion";

// As SNS has it, without the mark.
bool is_topic_name(std::string_view name);

inline bool has_topic_mark(std::string_view name) { return name.starts_with(topic_mark); }
inline std::string marked_topic_name(std::string_view name) { return topic_mark + std::string(name); }

// Of a topic or a subscription, from its marked name.
std::string topic_arn(const Location& here, std::string_view marked_name);

struct TopicArn {
  Location location;
  std::string topic;         // Marked.
  std::string subscription;  // Marked, or empty in a topic's ARN.
};
std::optional<TopicArn> parse_topic_arn(std::string_view text);

// Such as sqs.
std::string_view name_of(pb::Subscription::Protocol protocol);
std::optional<pb::Subscription::Protocol> parse_protocol(std::string_view name);

// With the default settings, and not yet in the catalog. Throws InvalidInput on a bad name.
pb::QueueDefinition default_topic(std::string_view name);

struct NewSubscription {
  pb::QueueDefinition definition;  // Confirmed if it is to a queue, and otherwise pending, with no expiry yet.
  std::string host;                // Of an HTTP endpoint, without brackets.
  std::string password;            // From its URL, still percent-encoded. The definition does not have it yet.
};

// The same for a subscription to this committed topic. A queue's ARN may name channels, as its URL may.
NewSubscription default_subscription(const pb::QueueDefinition& topic, pb::Subscription::Protocol protocol,
                                     std::string_view endpoint, const Location& here);

// Whether it was not confirmed, or restored, in time. It then counts as deleted.
inline bool has_lapsed(const pb::Subscription& subscription, Instant now) {
  return subscription.state() != pb::Subscription::CONFIRMED && from_millis(subscription.expires_at()) <= now;
}

// Whether it is confirmed, or still may be. No other is shown to users.
inline bool is_subscribed(const pb::Subscription& subscription, Instant now) {
  return subscription.state() != pb::Subscription::UNSUBSCRIBED && !has_lapsed(subscription, now);
}

// The channel that a published message takes in the subscription's queue, or among its dead letters.
std::string_view delivery_channel(const pb::Relay& relay, std::string_view group, bool dead_letter);

}  // namespace sluice
