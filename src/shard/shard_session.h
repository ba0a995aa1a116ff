#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "shard/body_reader.h"
#include "shard/catalog_directory.h"
#include "shard/cleaner.h"
#include "shard/courier.h"
#include "shard/group_commit.h"
#include "shard/history.h"
#include "shard/move_sender.h"
#include "shard/parked_polls.h"
#include "shard/platform.h"

namespace sluice {

// What a shard keeps from one session to the next.
struct ShardHome {
  ShardId id = 0;
  Loop& loop;
  Log& log;
  ShardHost& host;
  const Platform& platform;
  std::vector<pb::Command>& give_backs;  // For the leases of answers that a session's end kept from being sent.
};

// A shard's service from one recovery until a failed write or a stop. It owns all the shard's memory, so that ending it
// forgets whatever may not have reached the disk.
class ShardSession final : public SessionScope {
 public:
  // `on_gone` is posted to the loop once the session has ended and has no work in progress.
  ShardSession(const ShardHome& home, Job on_gone);
  ~ShardSession() override;

  // Replays the log. Blocks, on any thread, and throws StoreError. Every other call is made on the shard's loop.
  void recover(bool after_failure);
  void start(std::function<void()> on_failure);
  void submit(pb::Command&& command, ReplyHandler&& handler);

  // Refuses the parked polls, and calls back once every fact so far is durable or its write has failed.
  void drain(Job done);

  // Fails every waiting command, and stops all further work.
  void end();
  [[nodiscard]] bool has_committed() const { return has_committed_; }

 private:
  // The most deadline steps to run before each command, since a full slice before every queued command would add up.
  // The timer does the rest, one slice in each turn of the loop.
  static constexpr int steps_before_a_command = 100;

  [[nodiscard]] Instant now() const { return loop_.now() + clock_lead_; }
  [[nodiscard]] bool knows_queues_of(const pb::Command& command) const;
  void run(absl::FunctionRef<void()> work) override;
  void reply(const pb::Command& asked, Answer&& answer, ReplyHandler&& handler);
  Task<> reply_once_read(Answer answer, ReplyHandler handler);
  void send_answer(Answer& answer, ReplyHandler& handler, bool durable);
  void execute(pb::Command&& command, ReplyHandler&& handler);
  void set_clock();
  [[nodiscard]] bool must_wait_for_room() const;
  void follow_up();
  void charge_memory();
  void check_footprint();
  void log_drop(PartitionId partition, Cause cause);
  Task<> watch_for_room(std::shared_ptr<SessionScope> alive);
  void give_back(const Answer& unsent, Seconds pause_if_unread);
  void discard_damaged(const Answer& answer);
  void on_committed();
  void fail(const std::string& cause);

  ShardHome home_;
  Job on_gone_;
  std::function<void()> on_failure_;
  CatalogDirectory directory_;
  GroupCommit commit_;
  Engine engine_;
  BodyReader bodies_{*this, engine_, commit_, home_.log, *home_.platform.readers};
  ReadGate gate_{loop_};
  ParkedPolls polls_{*this, engine_, gate_, std::bind_front(&ShardSession::reply, this)};
  Cleaner cleaner_{*this, engine_, commit_, bodies_, home_.log, *home_.platform.readers};
  MoveSender move_sender_{*this, engine_, home_.host, home_.platform.outreach,
                          std::bind_front(&ShardSession::reply, this)};
  Courier courier_{*this, engine_, home_.host, home_.platform, std::bind_front(&ShardSession::submit, this)};

  MemoryBudget& memory_ = *home_.platform.memory;
  MemoryCharge writes_charge_{memory_.writes};
  MemoryCharge cache_charge_{memory_.cache};
  MemoryCharge log_charge_{memory_.index};
  Instant footprint_checked_at_;
  Instant drop_logged_at_;
  std::optional<History> history_;  // From the start, when the engine has recovered.

  Instant logged_time_;
  std::deque<std::pair<pb::Command, ReplyHandler>> waiting_for_room_;
  bool watching_for_room_ = false;
  bool has_committed_ = false;
  Loop::Timer timer_{never, 0};
};

}  // namespace sluice
