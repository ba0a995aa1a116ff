#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "shard/read_gate.h"
#include "shard/session_scope.h"
#include "shard/wait_lists.h"

namespace sluice {

// A shard's waiting long polls. A parked Receive is served as soon as a matching message is deliverable. A Watch, whose
// poll waits on other partitions too, gets only a hint that there is a message. Its poll then receives or withdraws,
// and either way the hint passes to the next poll if the channel is still deliverable.
class ParkedPolls {
 public:
  ParkedPolls(SessionScope& session, Engine& engine, const ReadGate& gate, Replier reply)
      : session_(session), engine_(engine), gate_(gate), reply_(std::move(reply)) {}

  // Runs a Receive or Watch, and parks it if it finds nothing and may wait.
  void poll(pb::Command&& command, ReplyHandler&& handler);
  void withdraw(std::uint64_t id);
  void count_empty_receive(PartitionId partition);

  // Serves the polls that match channels or branches which have just become deliverable.
  void serve_awakened();

  void refuse(PartitionId partition, pb::Outcome outcome);
  void refuse_all(pb::Outcome outcome);

 private:
  struct Parked {
    pb::Command command;
    ReplyHandler handler;
    Instant deadline;
    Loop::Timer timer;
    WaitLists::Place place;
  };

  struct Hint {
    Awakened about;
    Loop::Timer timer;
  };

  Answer execute(const pb::Command& command, AnswerRoom* room);
  void serve(const Awakened& awakened);
  void note_blocker(const pb::Command& command);
  bool retry(std::uint64_t id);
  void set_timer(std::uint64_t id, Parked& parked, bool look_again);
  void respond(const pb::Command& command, Answer&& answer, ReplyHandler&& handler);
  Parked unpark(std::uint64_t id);
  void pass_on_hint(std::uint64_t id);

  SessionScope& session_;
  Engine& engine_;
  const ReadGate& gate_;
  Replier reply_;
  std::map<std::uint64_t, Parked> parked_;
  std::map<PartitionId, WaitLists> wait_lists_;
  std::map<std::uint64_t, Hint> hints_;
  std::vector<Awakened> passed_on_;
};

}  // namespace sluice
