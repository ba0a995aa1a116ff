// The actions on a queue as a whole. Through a channel's URL they touch only that channel.

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "sqs/actions.h"
#include "sqs/address.h"
#include "sqs/channel_rules.h"
#include "sqs/characters.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/queue_attributes.h"

namespace sluice::sqs {
namespace {

using Edit = std::function<void(CatalogEdit&)>;

constexpr std::uint32_t page_size_max = 1000;
constexpr std::string_view page_token_prefix = "after/";

json::object url_output(const Call& call, std::string_view name) {
  json::object output = call.new_object();
  output.emplace("QueueUrl", queue_url(call, name));
  return output;
}

// Another request may have changed or deleted the queue since this one looked it up.
QueuePtr latest(const CatalogEdit& edit, const Queue& queue) {
  QueuePtr found = edit.catalog().find(queue.id());
  if (!found) throw Refusal(pb::NO_SUCH_QUEUE);
  return found;
}

void create_unless_present(CatalogEdit& edit, const pb::QueueDefinition& definition, const json::object& attributes) {
  if (const QueuePtr existing = edit.catalog().find(definition.name())) {
    const auto differing = find_differing_attribute(attributes, existing->definition());
    if (!differing) return;
    throw Error(errors::queue_name_exists, "A queue of this name exists, with a different value for attribute {}",
                *differing);
  }
  check_settings(definition.settings());
  if (edit.catalog().queue_count() >= queues_max) {
    throw Error(errors::over_limit, "The server already holds its limit of {} queues.", queues_max);
  }
  edit.create_queue(definition);
}

void update_attributes(CatalogEdit& edit, const Queue& queue, const json::object& attributes) {
  pb::QueueDefinition definition = queue.definition();
  write_attributes(attributes, definition);
  if (std::max(definition.settings().partitions(), 1U) != queue.partitions()) {
    throw Error(errors::invalid_attribute_value, "Partitions is fixed when a queue is created. This one has {}.",
                queue.partitions());
  }
  check_settings(definition.settings());
  edit.update_queue(std::move(definition));
}

std::string to_page_token(std::string_view last_name) {
  return to_base64url(fmt::format("{}{}", page_token_prefix, last_name));
}

std::string from_page_token(std::string_view token) {
  if (token.empty()) return {};
  const auto text = from_base64url(token);
  if (!text || !text->starts_with(page_token_prefix)) {
    throw invalid_parameter("NextToken", token, "It is not from an earlier page.");
  }
  return text->substr(page_token_prefix.size());
}

Task<> purge(const Call& call, const Address& address) { return call.broker.purge(address.queue, {address.selector}); }

}  // namespace

Task<json::object> create_queue(const Call& call, const json::object& input) {
  const std::string_view name = required_text(input, "QueueName");
  const json::object& attributes = map_member(input, "Attributes");
  if (!is_identifier(name) && !is_channel_name(name)) {
    throw invalid_parameter("QueueName", name, "It must be 1 to 80 letters, digits, hyphens or underscores.");
  }
  pb::QueueDefinition definition = default_definition(name);
  write_attributes(attributes, definition);

  // Frameworks create whatever name they are given, with attributes of their own choosing. A channel needs neither.
  if (is_channel_name(name)) {
    resolve_name(call, name);
  } else {
    Edit create = [&](CatalogEdit& edit) { create_unless_present(edit, definition, attributes); };
    co_await call.broker.change_catalog(std::move(create));
  }
  co_return url_output(call, name);
}

Task<json::object> get_queue_url(const Call& call, const json::object& input) {
  const std::string_view name = required_text(input, "QueueName");
  const std::string_view owner = optional_text(input, "QueueOwnerAWSAccountId").value_or("");
  if (!owner.empty() && owner != call.options.account) throw to_error(pb::NO_SUCH_QUEUE);
  resolve_name(call, name);
  co_return url_output(call, name);
}

Task<json::object> list_queues(const Call& call, const json::object& input) {
  const auto asked = optional_number(input, "MaxResults", 1, page_size_max);
  const std::size_t page_size = asked.value_or(page_size_max);
  const std::string after = from_page_token(optional_text(input, "NextToken").value_or(""));
  std::vector<QueuePtr> queues =
      call.broker.catalog().list(optional_text(input, "QueueNamePrefix").value_or(""), after, page_size + 1);

  json::object output = call.new_object();
  if (queues.size() > page_size) {
    queues.pop_back();
    if (asked) output.emplace("NextToken", to_page_token(queues.back()->name()));
  }
  json::array urls(call.memory);
  for (const QueuePtr& queue : queues) urls.emplace_back(queue_url(call, queue->name()));
  if (!urls.empty()) output.emplace("QueueUrls", std::move(urls));
  co_return output;
}

Task<json::object> delete_queue(const Call& call, const json::object& input) {
  const Address address = resolve_queue_url(call, input);
  if (address.names_channels()) {
    co_await purge(call, address);
  } else {
    Edit remove = [&](CatalogEdit& edit) { edit.delete_queue(latest(edit, *address.queue)->id()); };
    co_await call.broker.change_catalog(std::move(remove));
  }
  co_return call.new_object();
}

Task<json::object> purge_queue(const Call& call, const json::object& input) {
  const Address address = resolve_queue_url(call, input);
  co_await purge(call, address);
  co_return call.new_object();
}

Task<json::object> get_queue_attributes(const Call& call, const json::object& input) {
  const Address address = resolve_queue_url(call, input);
  const pb::Counts counts = co_await call.broker.count(address.queue, address.selector);
  json::object attributes = call.new_object();
  const json::array others =
      read_channel_attributes(call, address, counts, list_member(input, "AttributeNames"), attributes);
  const json::object of_queue = read_attributes(call, others, address.queue->definition(), counts);
  attributes.insert(of_queue.begin(), of_queue.end());
  json::object output = call.new_object();
  if (!attributes.empty()) output.emplace("Attributes", std::move(attributes));
  co_return output;
}

Task<json::object> set_queue_attributes(const Call& call, const json::object& input) {
  const json::object& attributes = map_member(input, "Attributes");
  if (attributes.empty()) throw missing_parameter("Attributes");
  const Address address = resolve_queue_url(call, input);
  if (address.names_channels()) {
    co_await set_channel_rule(call, address, attributes);
    co_return call.new_object();
  }
  Edit update = [&](CatalogEdit& edit) { update_attributes(edit, *latest(edit, *address.queue), attributes); };
  co_await call.broker.change_catalog(std::move(update));
  co_return call.new_object();
}

}  // namespace sluice::sqs
