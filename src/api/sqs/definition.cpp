#include "api/sqs/definition.h"

#include <utility>

#include "api/common/audit.h"
#include "api/common/queues.h"
#include "model/redrive_policy.h"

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
  return api::change_catalog(call, [queue = address.queue, change = std::move(change)](CatalogEdit& edit) {
    pb::QueueDefinition definition = latest(edit, *queue)->definition();
    change(definition);
    edit.update_queue(std::move(definition));
  });
}

void check_dead_letter_queue(const Call& call, const pb::QueueDefinition& source) {
  sluice::check_dead_letter_queue(call.options, source, [&](const std::string& name) {
    const QueuePtr target = find_permitted_queue(call, name, auth::sending);
    return target ? std::optional(target->definition()) : std::nullopt;
  });
}

}  // namespace sluice::sqs
