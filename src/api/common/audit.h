#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "api/common/call.h"
#include "schema/stored/audit.pb.h"

// How a front end's work reaches the audit trail.

namespace sluice::api {

// As Broker::change_catalog, and whatever the edit changes is recorded as the caller's doing, in the same commit.
Task<> change_catalog(const Call& call, CatalogEditor edit);

// Something that was done to messages.
struct Deed {
  pb::AuditEntry::Action action = pb::AuditEntry::UNKNOWN;
  std::uint64_t messages = 0;  // How many, if that is known.
  bool more_messages = false;
  std::string_view message_id;      // If it was done to one.
  std::string_view new_message_id;  // The one that a redrive gave it.
  std::string_view destination;
};

// Call it once the deed is done, and await it before the reply. It throws no Refusal. `channels` decides which tenant
// sees the entry, so for one message give its channel's exact selector.
Task<> audit(const Call& call, const Queue& queue, const Selector& channels, const Deed& deed);

// Records a move task that has just started, with the number that it is to move, unless that is none.
Task<> audit_move_task(const Call& call, const Queue& source, std::string_view task_id);

// Purges, and records that unless there was nothing to purge.
Task<> purge(const Call& call, QueuePtr queue, Selector channels);

// The same for a call that goes on to change the catalog: it returns the entries, for CatalogEdit::add_deed.
Task<std::vector<pb::AuditEntry>> purge_and_describe(const Call& call, QueuePtr queue, std::vector<Selector> channels);

}  // namespace sluice::api
