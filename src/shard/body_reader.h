#pragma once

#include <string>
#include <string_view>

#include "shard/group_commit.h"
#include "shard/read_ahead.h"
#include "shard/session_scope.h"
#include "shard/shared_reads.h"

namespace sluice {

// Reads a shard's bodies, and sets aside those that it finds damaged. Calls are made on the shard's loop.
class BodyReader {
 public:
  BodyReader(SessionScope& session, const Engine& engine, GroupCommit& commit, Log& log, Executor& readers)
      : session_(session), commit_(commit), log_(log), readers_(readers), ahead_(session, engine, commit, shared_) {}

  // Fills in the bodies that are in the shard's cache, read ahead, or in the page cache, which saves two thread
  // switches. Returns true if any remain. Their segments are then pinned until fill_from_store has read them.
  bool fill_from_memory(const pb::Command& asked, Answer& answer);

  // Reads the rest on another thread. A damaged body stays empty. If the store fails, the outcome becomes UNAVAILABLE,
  // and the bodies that were not read stay empty.
  Task<> fill_from_store(Answer& answer);

  // Checks `stored` and returns its body. If it is damaged, saves the bytes with Log::set_aside and returns an empty
  // body. Throws StoreTooNew. Safe from any thread.
  std::string_view open(std::string_view stored, Sequence sequence);

 private:
  void fill_from_cache(Answer& answer);
  void fill_from_page_cache(Answer& answer);
  void fill_from_read_ahead(const pb::Command& asked, Answer& answer);
  void fill_rest(Answer& answer, BodiesRead read);
  void report_failure(std::string_view error);

  SessionScope& session_;
  GroupCommit& commit_;
  Log& log_;
  Executor& readers_;
  SharedReads shared_{session_, log_, readers_};
  ReadAhead ahead_;
  std::string buffer_;
  Instant quiet_until_;
};

}  // namespace sluice
