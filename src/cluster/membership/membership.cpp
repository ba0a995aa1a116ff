#include "cluster/membership.h"

#include <fmt/format.h>

#include "base/await.h"
#include "base/crypto.h"
#include "base/log.h"
#include "cluster/placement.h"

namespace sluice::cluster {
namespace {

constexpr Millis round_gap_min{40};

// Positive as a bigint, and never 0.
NodeId draw_node_id() { return (secure_random_number() >> 1) | 1; }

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
  hurry();
}

Task<> Membership::hand_over() {
  self_.wants_shards = false;
  hurry();
  std::function<bool()> none_left = [this] { return parts_.holdings.empty(); };
  co_await wait_until(none_left, loop_.now() + timing_.patience());
  parts_.holdings.give_up_all();
  co_await wait_until(none_left);
}

Task<> Membership::leave() {
  stopped_ = true;
  hurry();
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

void Membership::hurry() {
  loop_.post([this] {
    hurried_ = true;
    if (resting_) resting_->cancel(Cancellation::Reason::stopping);
  });
}

Task<> Membership::beat_until_stopped() {
  while (!stopped_) {
    const Instant began = loop_.now();
    hurried_ = false;
    try {
      co_await round();
      if (std::exchange(failing_, false)) log_info("The database answers again");
    } catch (const StoreError& error) {
      if (!std::exchange(failing_, true)) log_error(fmt::format("The database does not answer: {}", error.what()));
      watches_.clear();  // The others may have been unable to beat too.
    }
    Cancellation rest;
    co_await sleep_for(began + (failing_ ? timing_.heartbeat() : round_gap_min) - loop_.now(), rest);
    resting_ = &rest;
    if (!hurried_) co_await sleep_for(began + timing_.heartbeat() - loop_.now(), rest);
    resting_ = nullptr;
  }
  --tasks_;
}

// Apart from the rounds, which can be stuck in the database just when it matters.
Task<> Membership::watch_lease() {
  for (bool held = true; !stopped_;) {
    const Millis left = parts_.lease.end() - loop_.now();
    if (std::exchange(held, left > Millis{0}) && !held) {
      log_warning("This node's ownership has lapsed, so it serves nothing until it has renewed it");
    }
    if (!held) parts_.holdings.give_up_all();
    co_await sleep_for(held ? left : timing_.heartbeat(), stop_watching_);
  }
  --tasks_;
}

Task<> Membership::round() {
  if (self_.id == 0) {
    // Nothing that the last membership began may go on under the next.
    if (!parts_.holdings.empty()) co_return;
    Member joining = self_;
    joining.id = draw_node_id();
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
    listed = parts_.roster.beat(self);
    *view = parts_.roster.view();
  };
  co_await run_on(parts_.blocking, std::move(beat));
  if (!listed) {
    log_warning("The other nodes took this one for dead. It joins them afresh");
    self_.id = 0;
    parts_.lease.begin(0);
    parts_.holdings.give_up_all();
    co_return;
  }

  if (failing_ || view->catalog_version != parts_.catalog.version()) co_await parts_.catalog.catch_up();
  parts_.lease.extend(asked_at + timing_.lease());
  view->owners.resize(parts_.catalog.catalog().shard_count());
  parts_.announce(view, asked_at);
  if (parts_.lease.holds(loop_.now())) place_shards(*view, asked_at);

  const std::vector<Member> silent = watch_others(*view);
  for (const Member& member : silent) {
    log_warning(fmt::format("Node {} has gone silent, so its shards are free", member.address));
    Job evict = [&] { parts_.roster.evict(member); };
    co_await run_on(parts_.blocking, std::move(evict));
    hurried_ = true;
  }
}

// Silence is counted from when a beat was seen, which is after its sender's lease began. A slow round counts for
// little, since whatever held it up may have held up the others' beats.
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

// A member is cut off, and not dead, if it still beats well after its link has failed.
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
    if (owner != self_.id && parts_.holdings.serving_since(shard) < asked_at) {
      parts_.holdings.give_up(shard, 0);  // A promoted standby never saw the takeover.
    } else if (owner == self_.id || (owner == 0 && plan[shard] == self_.id)) {
      // Even one that is to go elsewhere: only its holder can hand it over.
      if (self_.wants_shards) parts_.holdings.take(shard, asked_at);
    }
    const bool wanted_elsewhere = owner == self_.id && plan[shard] != self_.id;
    if (!eligible || (wanted_elsewhere && parts_.dispatcher.link_to(plan[shard]))) {
      parts_.holdings.give_up(shard, plan[shard]);
    }
  }
}

Task<> wait_until(std::function<bool()> done, Instant deadline) {
  Cancellation none;
  while (!done() && Loop::current().now() < deadline) co_await sleep_for(Timing::retry, none);
}

}  // namespace sluice::cluster
