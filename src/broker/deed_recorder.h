#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "async/async_mutex.h"
#include "broker/backend.h"
#include "schema/stored/audit.pb.h"

namespace sluice {

// Adds to the audit trail what was done in a shard, such as a purge. The deeds that arrive during one commit of the
// catalog share the next. Safe from any loop.
class DeedRecorder {
 public:
  explicit DeedRecorder(Backend& backend) : backend_(backend) {}

  // Completes once the entry is durable. The deed is done by now, and a refusal would make the client repeat it. So if
  // the catalog cannot take the entry, it goes to the server's log instead.
  Task<> record(pb::AuditEntry deed);

 private:
  static constexpr std::size_t deeds_per_commit_max = 500;

  struct Batch {
    std::vector<pb::AuditEntry> deeds;
    std::vector<Job> followers;  // Whoever added the first deed commits them all, and then wakes the others.
  };

  Task<> commit(const Batch& batch);

  Backend& backend_;
  AsyncMutex committing_;
  std::mutex mutex_;
  std::shared_ptr<Batch> open_;  // Guarded by mutex_, as is the batch while it is here.
};

}  // namespace sluice
