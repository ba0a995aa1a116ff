#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/cancellation.h"
#include "broker/backend.h"
#include "broker/bodies_at_hand.h"
#include "broker/catalog_directory.h"
#include "broker/cleaner.h"
#include "broker/courier.h"
#include "broker/group_commit.h"
#include "broker/parked_polls.h"
#include "engine/engine.h"

namespace sluice {

// What a shard has for as long as the node runs it.
struct ShardHome {
  ShardId id = 0;
  Loop& loop;
  Log& log;
  Backend& backend;
  const Platform& platform;
};

// One spell of a shard's service, from a recovery until a failed write or a stop. It owns all the shard's memory, so
// that ending it forgets whatever may not have reached the disk. Work in progress keeps it alive by a shared pointer.
class Tenure : public std::enable_shared_from_this<Tenure> {
 public:
  // `on_gone` is posted to the loop once the tenure has ended and no work of its own remains.
  Tenure(const ShardHome& home, Job on_gone);
  Tenure(const Tenure&) = delete;
  Tenure& operator=(const Tenure&) = delete;
  ~Tenure();

  // Replays the log. Blocks, on any thread, and throws StoreError. Every other call is made on the shard's loop.
  void recover(bool after_failure);
  void start(std::function<void()> on_failure);
  void submit(pb::Command command, ReplyHandler handler);

  // Refuses the parked polls, and calls back once all that has been decided is durable or has failed.
  void drain(Job done);

  // Refuses whatever waits, and does nothing more.
  void end();
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool has_committed() const { return has_committed_; }

  // The rest is for the tenure's own parts.

  // Brings the engine up to date, runs `work` on it, and follows up on what that changed. Does nothing once ended.
  template <class Work>
  void run(Work work) {
    if (ended_) return;
    engine_.advance(now(), steps_before_a_command);
    work();
    follow_up();
  }

  // Fills in the bodies, and answers once every fact so far is durable. The handler is called on the shard's loop.
  void reply(Answer answer, ReplyHandler handler);

  // Reports a body that fails its checksum, and has the log keep its bytes.
  void keep_damaged(Sequence sequence, std::string stored);

  // Cut short when the tenure ends.
  Task<> pause(Millis duration);

  void on_committed();
  void fail(const std::string& cause);

  [[nodiscard]] ShardId shard() const { return home_.id; }
  [[nodiscard]] Loop& loop() const { return home_.loop; }
  [[nodiscard]] Log& log() const { return home_.log; }
  [[nodiscard]] Backend& backend() const { return home_.backend; }
  [[nodiscard]] const Platform& platform() const { return home_.platform; }
  [[nodiscard]] std::size_t cache_bytes() const { return cache_bytes_; }
  [[nodiscard]] Millis clock_lead() const { return clock_lead_; }
  Engine& engine() { return engine_; }
  GroupCommit& commit() { return commit_; }

 private:
  // The timer does the rest, a slice in each turn of the loop. A slice before each waiting command would add up.
  static constexpr int steps_before_a_command = 100;

  [[nodiscard]] Instant now() const { return home_.loop.now() + clock_lead_; }
  [[nodiscard]] bool knows_queues_of(const pb::Command& command) const;
  void execute(pb::Command command, ReplyHandler handler);
  void set_clock();
  [[nodiscard]] bool must_wait_for_room() const;
  void follow_up();
  Task<> watch_for_room(std::shared_ptr<Tenure> alive);
  void discard_damaged(const Answer& answer);
  void read_cold_bodies(Answer answer, ReplyHandler handler);

  ShardHome home_;
  Job on_gone_;
  std::function<void()> on_failure_;
  std::size_t cache_bytes_;
  CatalogDirectory directory_;
  GroupCommit commit_;
  Engine engine_;
  BodiesAtHand bodies_at_hand_{commit_, home_.log};
  ParkedPolls polls_{*this};
  Cleaner cleaner_{*this};
  Courier courier_{*this};

  Instant logged_time_;
  Millis clock_lead_{0};  // See shard_clock.h.
  std::deque<std::pair<pb::Command, ReplyHandler>> waiting_for_room_;
  bool watching_for_room_ = false;
  bool has_committed_ = false;
  Loop::Timer timer_{never, 0};
  std::list<Cancellation> pauses_;
  bool ended_ = false;
};

pb::Reply reply_with(pb::Outcome outcome);
pb::Reply reply_unstarted(pb::Command command);

// As Log::read_body, but a body that the log has lost is empty.
std::string read_stored_body(Log& log, BodyPlace place);

// The facts of a frame whose checksum has passed.
const pb::Facts& parse_facts(std::string_view bytes, google::protobuf::Arena& arena);

}  // namespace sluice
