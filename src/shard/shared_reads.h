#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "shard/session_scope.h"
#include "store/log.h"

namespace sluice {

// Reads bodies from a distant log in few round trips. As with commits, one read for answers is under way at a time, and
// whatever is asked meanwhile shares the next. A body that is already being read is not read again.
// Calls and callbacks are on the shard's loop. Callers keep their segments pinned until they are called back.
class SharedReads {
 public:
  using Done = absl::AnyInvocable<void(BodiesRead)>;

  SharedReads(SessionScope& session, Log& log, Executor& readers) : session_(session), log_(log), readers_(readers) {}

  // For an answer that waits. `places` is not empty.
  void read(std::vector<BodyPlace> places, Done done);

  // Starts at once, beside the reads for answers. If it fails, the answers that shared it read for themselves.
  void read_ahead(std::vector<BodyPlace> places, Done done);

 private:
  struct Request {
    std::vector<BodyPlace> places;
    Done done;
    bool ahead = false;
    BodiesRead result{places.size()};
    std::size_t unanswered = places.size();
  };

  // One body of one request.
  struct Claim {
    std::shared_ptr<Request> request;
    std::size_t index = 0;

    [[nodiscard]] BodyPlace place() const { return request->places[index]; }
  };

  void read_waiting();
  void claim_or_add(Claim claim, std::vector<BodyPlace>& batch);
  void start(std::vector<BodyPlace> batch, bool ahead);
  void hand_out(const std::vector<BodyPlace>& batch, BodiesRead read, bool ahead);

  SessionScope& session_;
  Log& log_;
  Executor& readers_;
  absl::flat_hash_map<std::uint64_t, absl::InlinedVector<Claim, 1>> under_way_;  // By position.
  std::deque<Claim> waiting_;
  bool reading_for_answers_ = false;
};

}  // namespace sluice
