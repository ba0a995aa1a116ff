#include "model/tags.h"

#include <map>
#include <string>
#include <utility>

#include "api/sqs/actions.h"
#include "api/sqs/definition.h"

namespace sluice::sqs {

Task<json::object> tag_queue(const Call& call, const json::object& input) {
  const json::object& tags = map_member(input, "Tags");
  if (tags.empty()) throw missing_parameter("Tags");
  const Address address = resolve_queue_url(call, input);
  DefinitionChange add = [&](pb::QueueDefinition& definition) { write_tags(tags, definition); };
  co_await change_definition(call, address, std::move(add));
  co_return call.new_object();
}

Task<json::object> untag_queue(const Call& call, const json::object& input) {
  const json::array& keys = required_list(input, "TagKeys");
  const Address address = resolve_queue_url(call, input);
  DefinitionChange remove = [&](pb::QueueDefinition& definition) {
    for (const json::value& key : keys) definition.mutable_sqs()->mutable_tags()->erase(std::string(text_of(key)));
  };
  co_await change_definition(call, address, std::move(remove));
  co_return call.new_object();
}

Task<json::object> list_queue_tags(const Call& call, const json::object& input) {
  const QueuePtr queue = resolve_queue_url(call, input).queue;
  const auto& stored = queue->definition().sqs().tags();
  const std::map<std::string, std::string> sorted(stored.begin(), stored.end());
  json::object output = call.new_object();
  if (sorted.empty()) co_return output;
  json::object& listed = output["Tags"].emplace_object();
  for (const auto& [key, value] : sorted) listed.emplace(key, value);
  co_return output;
}

}  // namespace sluice::sqs
