#include "cluster/membership/membership.h"

#include <fmt/format.h>

#include "async/await.h"
#include "cluster/membership/placement.h"
#include "crypto/primitives.h"
#include "model/format_gate.h"
#include "telemetry/log.h"

namespace sluice::cluster {
namespace {

constexpr Millis round_gap_min{40};

}  // namespace

Membership::Membership(Parts parts, Member self)
    : parts_(std::move(parts)), loop_(parts_.dispatcher.loop()), timing_{self.takeover_after}, self_(std::move(self)) {}

Task<> Membership::join() {
  while (!parts_.lease.holds(loop_.now())) co_await round();
  tasks_ = 2;
  spawn(beat_until_stopped());
  spawn(watch_lease());
}

void Membership::want_shards() {
  self_.wants_shards = true;
  request_round();
}

Task<> Membership::hand_over() {
  self_.wants_shards = false;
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
  std::function<bool()> idle = [this] { return tasks_ == 0; };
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
      watches_.clear();  // Restart the silence timers: the others may have lost the database too.
    }
    Cancellation rest;
    co_await sleep_for(began + (failing_ ? timing_.heartbeat() : round_gap_min) - loop_.now(), rest);
    resting_ = &rest;
    if (!round_requested_) co_await sleep_for(began + timing_.heartbeat() - loop_.now(), rest);
    resting_ = nullptr;
  }
  --tasks_;
}

// Gives up the shards when the lease expires. It runs apart from the rounds, which may be blocked on the database then.
Task<> Membership::watch_lease() {
  for (bool held = true; !stopped_;) {
    const Millis left = parts_.lease.end() - loop_.now();
    if (std::exchange(held, left > Millis{0}) && !held) {
      log_warning("This node's ownership has lapsed, so it serves nothing until it has renewed it");
    }
    if (!held) parts_.owned_shards.give_up_all();
    co_await sleep_for(held ? left : timing_.heartbeat(), stop_watching_);
  }
  --tasks_;
}

Task<> Membership::round() {
  if (self_.id == 0) {
    // Shards taken under the old node id must stop before this node rejoins under a new one.
    if (!parts_.owned_shards.empty()) co_return;
    Member joining = self_;
    joining.id = node_id_from(secure_random_number());
    parts_.lease.begin(joining.id);
    Job enter = [&] { parts_.roster.join(joining); };
    co_await run_on(parts_.blocking, std::move(enter));
    self_.id = joining.id;
  }

  self_.catalog_version = parts_.catalog.version();
  const Instant asked_at = loop_.now();
  const auto view = std::make_shared<ClusterView>();
  bool listed = false;
  Job beat = [&, self = self_] {
    std::optional<ClusterView> seen = parts_.roster.beat(self);
    listed = seen.has_value();
    if (seen) *view = std::move(*seen);
  };
  co_await run_on(parts_.blocking, std::move(beat));
  if (!listed) {
    log_warning("The other nodes took this one for dead. It joins them afresh");
    self_.id = 0;
    parts_.lease.begin(0);
    parts_.owned_shards.give_up_all();
    co_return;
  }

  if (failing_ || view->catalog_version != parts_.catalog.version()) co_await parts_.catalog.catch_up();
  note_format_level(view->format_level);
  parts_.lease.extend(asked_at + timing_.lease());
  view->owners.resize(parts_.catalog.catalog().shard_count());
  parts_.announce(view, asked_at);
  if (parts_.lease.holds(loop_.now())) place_shards(*view, asked_at);

  const std::vector<Member> silent = watch_others(*view);
  for (const Member& member : silent) {
    log_warning(fmt::format("Node {} has gone silent, so its shards are free", member.address));
    Job evict = [&] { parts_.roster.evict(member); };
    co_await run_on(parts_.blocking, std::move(evict));
    round_requested_ = true;
  }
}

void Membership::note_format_level(FormatLevel level) {
  if (level == parts_.catalog.catalog().format_level()) return;
  parts_.catalog.set_format_level(level);
  log_info(
      fmt::format("The cluster is at format level {}{}", level, level < newest_format_level ? upgrade_advice : ""));
}

// Returns the members to evict. Silence counts from when a heartbeat was seen, which is after its sender's lease began.
// A slow round adds only a capped time, since whatever delayed it may have delayed the others' heartbeats too.
std::vector<Member> Membership::watch_others(const ClusterView& view) {
  const Instant now = loop_.now();
  const Millis passed = std::min(now - std::exchange(last_view_at_, now), 2 * timing_.heartbeat());
  std::erase_if(watches_, [&](const auto& entry) { return !view.find(entry.first); });
  std::vector<Member> silent;
  self_.cut_from.clear();
  for (const Member& member : view.members) {
    if (member.id == self_.id) continue;
    const auto [entry, first_sight] = watches_.try_emplace(member.id);
    Watch& watch = entry->second;
    const bool beaten = std::exchange(watch.beats, member.beats) != member.beats || first_sight;
    watch.silent = beaten ? Millis{0} : watch.silent + passed;
    if (watch.silent >= member.takeover_after + timing_.heartbeat()) silent.push_back(member);
    watch_link(member, watch, beaten);
    if (watch.cut) self_.cut_from.push_back(member.id);
  }
  return silent;
}

// A member is cut off, rather than dead, if its heartbeats continue well after its link has failed.
void Membership::watch_link(const Member& member, Watch& watch, bool beaten) {
  if (parts_.dispatcher.link_to(member.id)) {
    if (std::exchange(watch.cut, false)) log_info(fmt::format("Node {} can be reached again", member.address));
    watch.unreachable_since = never;
    return;
  }
  watch.unreachable_since = std::min(watch.unreachable_since, loop_.now());
  if (watch.cut || !beaten || loop_.now() - watch.unreachable_since < timing_.takeover_after / 2) return;
  watch.cut = true;
  log_warning(
      fmt::format("Node {} is alive but cannot be reached at {}: {}. Check its --advertise, and that all nodes "
                  "or none use TLS",
                  member.address, member.peer_address, parts_.dispatcher.last_failure(member.id)));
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
      if (self_.wants_shards) parts_.owned_shards.take(shard, asked_at);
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
