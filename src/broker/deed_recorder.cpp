#include "broker/deed_recorder.h"

#include <exception>
#include <variant>

#include <fmt/format.h>

#include "async/await.h"
#include "catalog/audit_trail.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

void log_unrecorded_deed(const pb::AuditEntry& deed, std::string_view cause) {
  const std::string channels = to_string(deed.selector());
  const pb::Actor& actor = deed.actor();
  log_warning(fmt::format("The audit trail could not record ({}): {} of {}{}{}{}{} by {} at {} through {}", cause,
                          pb::AuditEntry::Action_Name(deed.action()), deed.queue(), channels.empty() ? "" : "~",
                          channels, deed.message_id().empty() ? "" : ", message ", deed.message_id(),
                          actor.key_id().empty() ? "an unsigned request" : actor.key_id(), actor.address(),
                          actor.api()));
}

}  // namespace

Task<> DeedRecorder::record(pb::AuditEntry deed) {
  if (backend_.catalog().format_level() < audit_level) co_return;
  Pending<std::monostate> committed;
  std::shared_ptr<Batch> led;
  {
    const std::lock_guard lock(mutex_);
    if (!open_ || open_->deeds.size() == deeds_per_commit_max) led = open_ = std::make_shared<Batch>();
    open_->deeds.push_back(std::move(deed));
    if (!led) open_->followers.emplace_back([resolve = committed.resolver()] { resolve({}); });
  }
  if (!led) {
    co_await committed;
    co_return;
  }
  const AsyncMutex::Guard in_turn = co_await committing_.lock();
  {
    const std::lock_guard lock(mutex_);
    if (open_ == led) open_.reset();
  }
  co_await commit(*led);
  for (Job& wake : led->followers) wake();
}

Task<> DeedRecorder::commit(const Batch& batch) {
  CatalogEditor add = [&batch](CatalogEdit& edit) {
    for (const pb::AuditEntry& deed : batch.deeds) edit.add_deed(deed);
  };
  try {
    co_await backend_.change_catalog(std::move(add));
  } catch (const std::exception& failure) {
    for (const pb::AuditEntry& deed : batch.deeds) log_unrecorded_deed(deed, failure.what());
  }
}

}  // namespace sluice
