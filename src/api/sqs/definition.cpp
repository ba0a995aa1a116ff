#include "sqs/definition.h"

#include <utility>

#include <boost/json/parse.hpp>

#include "http/json_size.h"
#include "sqs/errors.h"

namespace sluice::sqs {

QueuePtr latest(const CatalogEdit& edit, const Queue& queue) {
  QueuePtr found = edit.catalog().find(queue.id());
  if (!found) throw Refusal(pb::NO_SUCH_QUEUE);
  return found;
}

Task<> change_definition(const Call& call, const Address& address, DefinitionChange change) {
  if (address.names_channels()) {
    throw Error(errors::invalid_parameter_value,
                "The QueueUrl names a channel. This action takes the queue's own URL.");
  }
  return call.broker.change_catalog([queue = address.queue, change = std::move(change)](CatalogEdit& edit) {
    pb::QueueDefinition definition = latest(edit, *queue)->definition();
    change(definition);
    edit.update_queue(std::move(definition));
  });
}

std::optional<std::string> stored_attribute(const pb::QueueDefinition& definition, std::string_view name) {
  const auto& attributes = definition.sqs().attributes();
  const auto found = attributes.find(std::string(name));
  if (found == attributes.end()) return std::nullopt;
  return found->second;
}

void store_attribute(pb::QueueDefinition& definition, std::string_view name, std::string_view value) {
  auto& attributes = *definition.mutable_sqs()->mutable_attributes();
  if (value.empty()) {
    attributes.erase(std::string(name));
  } else {
    attributes[std::string(name)] = value;
  }
}

std::optional<json::object> parse_document(std::string_view text) {
  if (http::has_too_many_json_values(text)) return std::nullopt;
  boost::system::error_code error;
  json::value document = json::parse(text, error);
  if (!document.is_object()) return std::nullopt;
  return std::move(document.get_object());
}

}  // namespace sluice::sqs
