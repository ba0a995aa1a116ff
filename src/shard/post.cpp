#include "shard/post.h"

#include <fmt/format.h>

namespace sluice {

http::Post post_of(pb::Body body, const Queue& subscription, const DeliveryPolicy& policy, Keyring& keyring) {
  const pb::Subscription& endpoint = subscription.definition().subscription();
  const pb::Notification& notification = body.notification();
  http::Post post{.url = endpoint.endpoint(), .body = std::move(*body.mutable_text())};
  if (pb::Body password; keyring.read_body(endpoint.password(), password)) post.password = password.text();

  const auto add = [&post](std::string_view name, std::string_view value) {
    post.headers.push_back(fmt::format("{}: {}", name, value));
  };
  const bool confirms = notification.type() != pb::Notification::NOTIFICATION;
  add("Content-Type", confirms ? DeliveryPolicy().content_type_header() : policy.content_type_header());
  add("User-Agent", "Amazon Simple Notification Service Agent");
  add("x-amz-sns-message-type", name_of(notification.type()));
  add("x-amz-sns-message-id", notification.id());
  add("x-amz-sns-topic-arn", notification.topic_arn());
  if (notification.type() != pb::Notification::SUBSCRIPTION_CONFIRMATION)
    add("x-amz-sns-subscription-arn", subscription_arn_in(notification, subscription.name()));
  if (notification.raw()) add("x-amz-sns-rawdelivery", "true");
  return post;
}

void judge_post(PostReport& report, const http::Posted& answer, const RetryPolicy& policy, bool is_confirmation) {
  using Sequel = PostReport::Sequel;
  if (answer.status >= 200 && answer.status < 300) return;
  if (answer.status == 0) {
    report.cause = answer.forbidden ? pb::Failure::ENDPOINT_NOT_ALLOWED : pb::Failure::ENDPOINT_UNREACHABLE;
    report.detail = answer.error;
  } else {
    const bool may_pass = answer.status == 429 || answer.status >= 500;
    report.cause = may_pass ? pb::Failure::ENDPOINT_FAILED : pb::Failure::ENDPOINT_REJECTED;
    report.detail = fmt::format("HTTP {}", answer.status);
    if (!may_pass) return;
  }
  const std::optional<Millis> delay = policy.delay_after(report.receives);
  report.retry_after = delay.value_or(Millis{0});
  report.sequel = delay ? Sequel::retry : is_confirmation ? Sequel::forget : Sequel::give_up;
}

}  // namespace sluice
