#pragma once

#include <string>
#include <string_view>

#include "shard/group_commit.h"
#include "shard/session_scope.h"

namespace sluice {

// Like Log::read_body, but returns an empty string instead of throwing StoreDamaged.
std::string read_stored_body(Log& log, BodyPlace place);

// Reads a shard's bodies, and sets aside those that it finds damaged. Calls are made on the shard's loop.
class BodyReader {
 public:
  BodyReader(SessionScope& session, GroupCommit& commit, Log& log, Executor& readers)
      : session_(session), commit_(commit), log_(log), readers_(readers) {}

  // Fills in the bodies that are in the shard's cache or the page cache, which saves two thread switches. Returns true
  // if any remain. Their segments are then pinned until fill_from_store has read them.
  bool fill_from_memory(Answer& answer);

  // Reads the rest on another thread, and calls back on the loop. A damaged body stays empty. If the store
  // fails, the outcome becomes UNAVAILABLE, and the bodies that were not read stay empty.
  void fill_from_store(Answer answer, absl::AnyInvocable<void(Answer&)> done);

  // Checks `stored` and returns its body. If it is damaged, saves the bytes with Log::set_aside and returns an empty
  // body. Throws StoreTooNew. Safe from any thread.
  std::string_view open(std::string_view stored, Sequence sequence);

 private:
  SessionScope& session_;
  GroupCommit& commit_;
  Log& log_;
  Executor& readers_;
  std::string buffer_;
};

}  // namespace sluice
