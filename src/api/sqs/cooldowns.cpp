#include "api/sqs/cooldowns.h"

#include <string>
#include <utility>

#include "async/loop.h"

namespace sluice::sqs {
namespace {

constexpr Seconds cooldown{60};

std::string deleted_key(std::string_view name) { return fmt::format("sqs/deleted/{}", name); }
std::string purged_key(const Queue& queue) { return fmt::format("sqs/purged/{}", queue.id()); }

}  // namespace

void note_deleted(const Call& call, CatalogEdit& edit, std::string_view name) {
  if (call.options.aws_cooldowns) edit.put_record(deleted_key(name), {}, edit.now() + cooldown);
}

void check_not_deleted_recently(const Call& call, const CatalogEdit& edit, std::string_view name) {
  if (call.options.aws_cooldowns && edit.catalog().record(deleted_key(name), edit.now())) {
    throw Error(errors::queue_deleted_recently,
                "You must wait 60 seconds after deleting a queue before you can create another with the same name.");
  }
}

Task<> note_purged(const Call& call, const Queue& queue) {
  if (!call.options.aws_cooldowns) co_return;
  CatalogEditor note = [&](CatalogEdit& edit) { edit.put_record(purged_key(queue), {}, edit.now() + cooldown); };
  co_await call.broker.change_catalog(std::move(note));
}

void check_not_purged_recently(const Call& call, const Queue& queue) {
  if (call.options.aws_cooldowns && call.broker.catalog().record(purged_key(queue), Loop::current().now())) {
    throw Error(errors::purge_in_progress, "Only one PurgeQueue operation on {} is allowed every 60 seconds.",
                queue.name());
  }
}

}  // namespace sluice::sqs
