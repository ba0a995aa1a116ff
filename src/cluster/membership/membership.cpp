#include "cluster/membership/membership.h"

#include <fmt/format.h>

#include "async/await.h"
#include "cluster/membership/agreement.h"
#include "cluster/membership/placement.h"
#include "model/format_gate.h"
#include "schema/serialize.h"
#include "telemetry/log.h"

namespace sluice::cluster {

Membership::Membership(Parts parts, Member self, pb::NodeProfile profile)
    : parts_(std::move(parts)),
      loop_(parts_.dispatcher.loop()),
      timing_{self.takeover_after},
      self_(std::move(self)),
      profile_(std::move(profile)),
      follower_(parts_.catalog, parts_.lease, [this] {
        if (!parts_.lease.may_answer(loop_.now() + timing_.heartbeat())) request_round();
      }) {}

Task<> Membership::join() {
  Cancellation none;
  Instant waiting_since = loop_.now();
  for (co_await round(); !parts_.lease.may_answer(loop_.now()); co_await round()) {
    if (refusal_) throw std::runtime_error("this node cannot join the cluster: " + *refusal_);
    if (!admitted_ || follower_.reading()) waiting_since = loop_.now();
    if (loop_.now() > waiting_since + timing_.owner_wait())
      throw std::runtime_error("the database answers too slowly for this --takeover-millis");
    co_await sleep_for(Timing::retry, none);
  }
  tasks_ = 2;
  spawn(beat_until_stopped());
  spawn(watch_ownership());
}

void Membership::change_profile(pb::NodeProfile profile) {
  profile_ = std::move(profile);
  request_round();
}

void Membership::want_shards() {
  wants_shards_ = true;
  request_round();
}

Task<> Membership::hand_over() {
  wants_shards_ = false;
  request_round();
  std::function<bool()> none_left = [this] { return parts_.owned_shards.empty(); };
  co_await wait_until(none_left, loop_.now() + timing_.owner_wait());
  parts_.owned_shards.give_up_all();
  co_await wait_until(none_left);
}

Task<> Membership::leave() {
  stopped_ = true;
  request_round();
  stop_watching_.cancel(Cancellation::Reason::stopping);
  std::function<bool()> idle = [this] { return tasks_ == 0 && !follower_.reading(); };
  co_await wait_until(idle);
  parts_.lease.begin(0);
  if (self_.id == 0) co_return;
  try {
    Job strike = [this] { parts_.roster.leave(self_.id); };
    co_await run_on(parts_.blocking, std::move(strike));
  } catch (const StoreError& error) {
    log_warning(fmt::format("The other nodes will have to notice that this one has gone: {}", error.what()));
  }
}

void Membership::request_round() {
  loop_.post([this] {
    round_requested_ = true;
    if (resting_) resting_->cancel(Cancellation::Reason::stopping);
  });
}

Task<> Membership::beat_until_stopped() {
  while (!stopped_) {
    const Instant began = loop_.now();
    round_requested_ = false;
    try {
      co_await round();
      if (std::exchange(failing_, false)) log_info("The database answers again");
    } catch (const StoreError& error) {
      if (!std::exchange(failing_, true)) log_error(fmt::format("The database does not answer: {}", error.what()));
      detector_.forget();  // The others may have lost the database too.
      follower_.doubt();
    }
    Cancellation rest;
    co_await sleep_for(began + (failing_ ? timing_.heartbeat() : Timing::retry) - loop_.now(), rest);
    resting_ = &rest;
    if (!round_requested_) co_await sleep_for(began + timing_.heartbeat() - loop_.now(), rest);
    resting_ = nullptr;
  }
  --tasks_;
}

// It runs apart from the rounds, which may be blocked on the database when the lease ends.
Task<> Membership::watch_ownership() {
  for (bool held = true; !stopped_;) {
    const Millis left = parts_.lease.ownership_end() - loop_.now();
    if (std::exchange(held, left > Millis{0}) && !held) {
      log_warning("This node's ownership has lapsed, so it serves nothing until it has renewed it");
    }
    if (!held) {
      note_own_frames();
      parts_.owned_shards.give_up_all();
    }
    co_await sleep_for(held ? left : timing_.heartbeat(), stop_watching_);
  }
  --tasks_;
}

Task<> Membership::round() {
  // A node that cannot read the catalog cannot answer, so it falls silent and lets the others have its shards.
  if (follower_.failing_since() < loop_.now() - timing_.takeover_after) co_return follower_.read();
  // Shards taken under the old node id must stop before this node rejoins under a new one.
  if (self_.id == 0 && !parts_.owned_shards.empty()) co_return;
  if (self_.id == 0) co_await enter_roster();

  self_.catalog_version = parts_.catalog.version();
  self_.wants_shards = wants_shards_ && admitted_;
  note_own_frames();
  const std::vector<std::uint64_t> own_frames = unchecked_frames_;
  const Instant asked_at = loop_.now();
  std::optional<ClusterView> seen;
  Job beat = [&] { seen = parts_.roster.beat(self_); };
  co_await run_on(parts_.blocking, std::move(beat));
  if (!seen) co_return note_eviction();
  if (const Millis took = loop_.now() - asked_at; took > timing_.answer_lease()) {
    log_warning(fmt::format(
        "A heartbeat took {} ms, and replies waited for it. If that is usual, raise --takeover-millis", took.count()));
  }

  const auto view = std::make_shared<ClusterView>(std::move(*seen));
  note_format_level(view->format_level);
  note_shortened_logs(*view, own_frames);
  view->owners.resize(parts_.catalog.catalog().shard_count());
  const FailureDetector::Verdict verdict = detector_.judge(*view, self_.id);
  self_.cut_from = verdict.cut_off;
  round_requested_ |= verdict.look_again_soon;
  parts_.announce(view, asked_at);

  co_await seek_admission(*view);
  if (admitted_) {
    parts_.lease.own_until(asked_at + timing_.ownership_lease());
    follower_.note({self_.id, view->catalog_version, asked_at + timing_.answer_lease()});
    if (parts_.lease.may_answer(loop_.now())) place_shards(*view, asked_at);
  }
  for (const Member& member : verdict.silent) {
    log_warning(fmt::format("Node {} has gone silent, so its shards are free", member.address));
    Job evict = [&] { parts_.roster.evict(member); };
    co_await run_on(parts_.blocking, std::move(evict));
  }
}

Task<> Membership::enter_roster() {
  Member joining = self_;
  joining.id = node_id_from(parts_.draw());
  parts_.lease.begin(joining.id);
  Job enter = [&] { parts_.roster.join(joining); };
  co_await run_on(parts_.blocking, std::move(enter));
  self_.id = joining.id;
}

void Membership::note_eviction() {
  log_warning("The other nodes took this one for dead. It joins them afresh");
  self_.id = 0;
  admitted_ = false;
  parts_.lease.begin(0);
  parts_.owned_shards.give_up_all();
}

void Membership::note_format_level(FormatLevel level) {
  if (level == parts_.catalog.catalog().format_level()) return;
  parts_.catalog.set_format_level(level);
  log_info(
      fmt::format("The cluster is at format level {}{}", level, level < newest_format_level ? upgrade_advice : ""));
}

// A shard that stops while the database is away would otherwise take what it knew with it.
void Membership::note_own_frames() {
  std::ranges::transform(unchecked_frames_, parts_.owned_shards.last_frames(), unchecked_frames_.begin(),
                         std::ranges::max);
}

// `own_frames` were durable before the view was asked for. A shard that has lost some is replayed, even an idle one.
void Membership::note_shortened_logs(const ClusterView& view, const std::vector<std::uint64_t>& own_frames) {
  for (ShardId shard = 0; shard < shards_max; ++shard) {
    const std::uint64_t now = view.last_frames[shard];
    const std::uint64_t before = std::max(std::exchange(last_frames_[shard], now), own_frames[shard]);
    if (now < before) report_shortened_log(fmt::format("shard-{}", shard), before, now);
    if (now < own_frames[shard]) parts_.owned_shards.give_up(shard, 0);
    if (unchecked_frames_[shard] == own_frames[shard]) unchecked_frames_[shard] = 0;
  }
}

// A level 1 roster has no place for profiles, so there every node is admitted.
Task<> Membership::seek_admission(const ClusterView& view) {
  const bool has_profiles = view.format_level > first_format_level;
  if (!admitted_ && has_profiles && !may_be_admitted(view)) co_return;
  self_.profile = serialize(profile_);
  if (has_profiles && view.find(self_.id)->profile != self_.profile) {
    Job describe = [this] { parts_.roster.describe(self_); };
    co_await run_on(parts_.blocking, std::move(describe));
  }
  round_requested_ |= !std::exchange(admitted_, true);
}

// Of nodes that start together, the first sets the terms. A member that disagrees may be dead, as when a whole cluster
// restarts with new settings, so this node waits until that member has either shown life or been evicted.
bool Membership::may_be_admitted(const ClusterView& view) {
  std::vector<Member> others = admitted_members(view, self_.id);
  if (others.empty() && view.members.front().id != self_.id) return false;
  if (!find_disagreement(profile_, others)) {
    refusal_.reset();
    return true;
  }
  std::erase_if(others, [this](const Member& member) { return !detector_.seen_alive(member.id); });
  const bool was_refused = std::exchange(refusal_, find_disagreement(profile_, others)).has_value();
  if (refusal_ && !was_refused && tasks_ > 0) log_error("This node cannot join the cluster again: " + *refusal_);
  return false;
}

void Membership::place_shards(const ClusterView& view, Instant asked_at) {
  const std::vector<NodeId> plan = plan_owners(view);
  const bool eligible = std::ranges::count(eligible_members(view), self_.id) > 0;
  for (ShardId shard = 0; shard < plan.size(); ++shard) {
    const NodeId owner = view.owners[shard];
    if (owner != self_.id && parts_.owned_shards.serving_since(shard) < asked_at) {
      parts_.owned_shards.give_up(shard, 0);  // The database failed over, and lost this node's takeover.
    } else if (owner == self_.id || (owner == 0 && plan[shard] == self_.id)) {
      // Take it even if the plan puts it elsewhere: only its recorded owner can hand it over.
      if (wants_shards_) parts_.owned_shards.take(shard, asked_at);
    }
    const bool wanted_elsewhere = owner == self_.id && plan[shard] != self_.id;
    if (!eligible || (wanted_elsewhere && parts_.dispatcher.link_to(plan[shard]))) {
      parts_.owned_shards.give_up(shard, plan[shard]);
    }
  }
}

Task<> wait_until(std::function<bool()> done, Instant deadline) {
  Cancellation none;
  while (!done() && Loop::current().now() < deadline) co_await sleep_for(Timing::retry, none);
}

}  // namespace sluice::cluster
