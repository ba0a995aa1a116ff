#include <boost/json/serialize.hpp>

#include "cli/remote/migration.h"
#include "model/queue_attributes.h"
#include "model/redrive_policy.h"

namespace sluice::remote {
namespace {

constexpr std::int64_t suspended_receive_count = 1000;  // The most that SQS takes.

// SQS takes the count as a number or as a string.
std::optional<std::int64_t> receive_count_of(const json::object& policy) {
  const json::value* count = policy.if_contains("maxReceiveCount");
  if (!count) return std::nullopt;
  return parse_number<std::int64_t>(count->is_string() ? std::string(count->get_string()) : json::serialize(*count));
}

void set_source_policy(Source& source, const SourceQueue& queue, const json::object& policy) {
  json::object attributes;
  attributes[redrive_policy] = json::serialize(policy);
  source.call("SetQueueAttributes", {{"QueueUrl", queue.url}, {"Attributes", std::move(attributes)}});
}

std::optional<json::object> policy_to_suspend(const SourceQueue& queue) {
  std::optional<json::object> policy = true_redrive_policy(queue);
  return policy && receive_count_of(*policy) < suspended_receive_count ? policy : std::nullopt;
}

}  // namespace

std::optional<json::object> true_redrive_policy(const SourceQueue& queue) {
  std::optional<json::object> policy = parse_document(text_at(queue.attributes, redrive_policy));
  const auto count = policy ? receive_count_of(*policy) : std::nullopt;
  const json::value* target = policy ? policy->if_contains("deadLetterTargetArn") : nullptr;
  if (!count || !target || !target->is_string()) return std::nullopt;
  const auto kept = parse_number<std::int64_t>(text_at(queue.tags, receive_count_tag));
  return json::object{{"deadLetterTargetArn", *target},
                      {"maxReceiveCount", kept && count == suspended_receive_count ? *kept : *count}};
}

void suspend_redrive(Source& source, const SourceQueue& queue) {
  std::optional<json::object> policy = policy_to_suspend(queue);
  if (!policy) return;
  if (queue.tags_refusal) throw Refused(*queue.tags_refusal);  // The real count could not be read back.
  json::object tags;
  tags[receive_count_tag] = json::serialize(policy->at("maxReceiveCount"));
  source.call("TagQueue", {{"QueueUrl", queue.url}, {"Tags", std::move(tags)}});
  (*policy)["maxReceiveCount"] = suspended_receive_count;
  set_source_policy(source, queue, *policy);
}

// It reads the queue again, so as not to undo what its owner has changed meanwhile.
void restore_redrive(Source& source, const SourceQueue& queue) {
  if (!policy_to_suspend(queue) && !queue.tags.contains(receive_count_tag)) return;
  const SourceQueue current = source.describe(queue.url);
  if (current.tags_refusal && !queue.tags_refusal) throw Refused(*current.tags_refusal);
  if (!current.tags.contains(receive_count_tag)) return;
  const std::optional<json::object> policy = true_redrive_policy(current);
  if (policy &&
      receive_count_of(*policy) != receive_count_of(*parse_document(text_at(current.attributes, redrive_policy))))
    set_source_policy(source, current, *policy);
  source.call("UntagQueue", {{"QueueUrl", queue.url}, {"TagKeys", json::array(1, json::string(receive_count_tag))}});
}

}  // namespace sluice::remote
