#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "broker/backend.h"
#include "engine/engine.h"
#include "engine/selector_map.h"

namespace sluice {

class Tenure;

// A shard's long polls. None stays parked beside a message that it could have.
// A Receive is served on the spot. A Watch, whose poll waits on other partitions too, only gets a hint: it comes back
// to take the message or withdraws, and either way the hint passes to the next poll if there is still something to
// have.
class ParkedPolls {
 public:
  explicit ParkedPolls(Tenure& tenure) : tenure_(tenure) {}

  // Runs a Receive or Watch, and parks it if it finds nothing and may wait.
  void poll(pb::Command command, ReplyHandler handler);
  void withdraw(std::uint64_t id);
  void count_empty_receive(PartitionId partition);

  // Serves the polls that the engine's latest changes have given something to.
  void serve_awakened();

  void refuse(PartitionId partition, pb::Outcome outcome);
  void refuse_all(pb::Outcome outcome);

 private:
  using Line = std::list<std::uint64_t>;

  struct Parked {
    pb::Command command;
    ReplyHandler handler;
    Instant deadline;
    Loop::Timer timer;
    Line::iterator place;
  };

  struct Hint {
    Awakened about;
    Loop::Timer timer;
  };

  void serve(const Awakened& channel);
  bool retry(std::uint64_t id);
  void set_timer(std::uint64_t id, Parked& parked, bool look_again);
  void respond(const pb::Command& command, Answer answer, ReplyHandler handler);
  Parked unpark(std::uint64_t id);
  void pass_on_hint(std::uint64_t id);

  Tenure& tenure_;
  std::map<std::uint64_t, Parked> parked_;
  std::map<PartitionId, SelectorMap<Line>> lines_;
  std::map<std::uint64_t, Hint> hints_;
  std::vector<Awakened> passed_on_;
};

}  // namespace sluice
