#include "cluster/cluster_backend.h"

#include "async/await.h"
#include "base/check.h"
#include "cluster/membership/placement.h"
#include "cluster/transport/validation.h"
#include "store/too_new.h"
#include "telemetry/log.h"

namespace sluice::cluster {
namespace {

// Divides evenly among 1, 2, 3, 4 or 6 nodes.
constexpr std::uint32_t cluster_shards_default = 12;

// A node of release 1 does not know MEMORY_FULL.
ReplyHandler in_terms_of_level_1(ReplyHandler handler) {
  return [handler = std::move(handler)](pb::Reply reply) mutable {
    if (reply.outcome() == pb::MEMORY_FULL) reply.set_outcome(pb::UNAVAILABLE);
    handler(std::move(reply));
  };
}

}  // namespace

ClusterBackend::ClusterBackend(Platform platform, const ClusterPlatform& cluster, ClusterOptions options)
    : options_(std::move(options)),
      platform_(std::move(platform)),
      cluster_(cluster),
      catalog_(cluster_.store.open_catalog_log(), *platform_.writers, platform_.memory->catalog, draws_.next(),
               std::bind_front(&ClusterBackend::refresh_shards, this)),
      owned_shards_(*this, platform_, cluster_.store, lease_, options_.timing, move_tasks_,
                    std::bind_front(&ClusterBackend::on_shards_changed, this)),
      dispatchers_(make_dispatchers()),
      peer_service_{peer_settings_, lease_, platform_.memory->buffers,
                    std::bind_front(&ClusterBackend::on_peer_call, this)},
      membership_({cluster_.store.roster(), cluster_.heartbeats, lease_, catalog_, owned_shards_, *dispatchers_.back(),
                   [this] { return draws_.next(); }, std::bind_front(&ClusterBackend::announce, this)},
                  {.address = options_.address,
                   .peer_address = cluster_.network.address(),
                   .takeover_after = options_.timing.takeover_after},
                  options_.profile) {}

std::vector<std::shared_ptr<Dispatcher>> ClusterBackend::make_dispatchers() {
  std::vector<Loop*> loops = platform_.loops;
  loops.push_back(&cluster_.control);
  std::vector<std::shared_ptr<Dispatcher>> made;
  made.reserve(loops.size());
  for (Loop* loop : loops) {
    made.push_back(std::make_shared<Dispatcher>(*loop, cluster_.network, owned_shards_, lease_, peer_settings_,
                                                [this] { membership_.request_round(); }));
  }
  return made;
}

Task<> ClusterBackend::join() {
  Job read_secret = [this] { peer_settings_.secret = cluster_.store.roster().secret(); };
  co_await run_on(cluster_.heartbeats, std::move(read_secret));
  cluster_.network.listen(peer_service_);
  co_await catalog_.catch_up();
  refuse_unfinished_restore(catalog());
  co_await membership_.join();
  CatalogEditor provision = [this](CatalogEdit& edit) {
    const bool by_default = options_.shards == 0 && edit.catalog().shard_count() == 0;
    edit.provision(by_default ? cluster_shards_default : options_.shards);
  };
  if (catalog().shard_count() < std::max(options_.shards, 1U)) co_await change_catalog(std::move(provision));
}

Task<> ClusterBackend::take_part() {
  membership_.want_shards();
  std::function<bool()> serving = [this] { return ready(); };
  co_await wait_until(serving, cluster_.control.now() + options_.timing.takeover_after);
}

Task<> ClusterBackend::stop() {
  co_await key_sharing_.stop();
  co_await move_tasks_.stop();
  co_await membership_.hand_over();
  co_await cluster_.network.stop_listening();
  co_await membership_.leave();
  for (const auto& each : dispatchers_) {
    Job close = [&each] { each->close(); };
    co_await run_on(each->loop(), std::move(close));
  }
}

ClusterStatus ClusterBackend::status() const {
  const std::lock_guard lock(view_mutex_);
  ClusterStatus status = status_of(*view_);
  const Millis silent_for = cluster_.control.now() - view_asked_at_;
  status.database = DatabaseStatus{silent_for, silent_for < options_.timing.ownership_lease()};
  return status;
}

Task<> ClusterBackend::change_catalog(CatalogEditor edit) {
  co_await become_current();
  bool only_deeds = false;
  CatalogEditor while_member = [&](CatalogEdit& steps) {
    if (!lease_.owns(cluster_.control.now())) throw Refusal(pb::UNAVAILABLE);
    edit(steps);
    only_deeds = steps.has_only_deeds();
  };
  try {
    const std::uint64_t version = co_await catalog_.change(std::move(while_member));
    // No node acts on the audit trail, and one that reads it catches up first.
    if (version != published_ && !only_deeds) co_await publish(version);
  } catch (const StoreError& error) {
    refuse_change(error);
  }
}

void ClusterBackend::submit(pb::Command command, ReplyHandler handler) {
  dispatcher().submit(std::move(command), std::move(handler));
}

Task<> ClusterBackend::become_current() {
  std::function<bool()> renewed = [this] { return current(); };
  co_await wait_until(renewed, cluster_.control.now() + options_.timing.owner_wait());
  if (!current()) throw Refusal(pb::UNAVAILABLE);
}

Dispatcher& ClusterBackend::dispatcher() const {
  const Loop* loop = &Loop::current();
  const auto found = std::ranges::find_if(dispatchers_, [&](const auto& each) { return &each->loop() == loop; });
  require(found != dispatchers_.end());
  return **found;
}

void ClusterBackend::announce(const std::shared_ptr<const ClusterView>& view, Instant asked_at) {
  for (const auto& each : dispatchers_) each->loop().post([each, view, asked_at] { each->use(view, asked_at); });
  platform_.memory->leave_room_for_a_peer(view->members.size() > 1);
  key_sharing_.follow(*view, lease_.node());
  eligible_ = std::ranges::count(eligible_members(*view), lease_.node()) > 0;
  const std::lock_guard lock(view_mutex_);
  view_ = view;
  view_asked_at_ = asked_at;
}

void ClusterBackend::on_shards_changed(NodeId next_owner) {
  membership_.request_round();
  const std::shared_ptr<Link> link = dispatcher().link_to(next_owner);
  if (!link) return;
  pb::PeerCall call;
  call.set_refresh_view(true);
  link->call(std::move(call), [](const pb::Reply&) {});
}

void ClusterBackend::on_peer_call(pb::PeerCall call, ReplyHandler handler) {
  switch (call.kind_case()) {
    case pb::PeerCall::kCommand:
      if (call.command().kind_case() == pb::Command::KIND_NOT_SET) break;
      if (!is_well_formed(call.command(), catalog())) {
        log_error(
            fmt::format("Another node sent a malformed call for shard {}, which was refused", call.command().shard()));
        return handler(reply_with(pb::UNAVAILABLE));
      }
      if (call.command().has_send() && catalog().format_level() == first_format_level)
        handler = in_terms_of_level_1(std::move(handler));
      return owned_shards_.submit(std::move(*call.mutable_command()), std::move(handler));
    case pb::PeerCall::kCatalogVersion: spawn(catch_up_for_peer(call.catalog_version(), std::move(handler))); return;
    case pb::PeerCall::kRefreshView: membership_.request_round(); return handler({});
    case pb::PeerCall::KIND_NOT_SET: break;
  }
  log_error(StoreTooNew("A call from another node").what());
  handler(reply_with(pb::UNAVAILABLE));
}

Task<> ClusterBackend::catch_up_for_peer(std::uint64_t version, ReplyHandler handler) {
  try {
    if (catalog_.version() < version) co_await catalog_.catch_up();
  } catch (const StoreError&) {
    co_return handler(reply_with(pb::UNAVAILABLE));  // The heartbeat logs the cause.
  }
  handler(reply_with(catalog_.version() >= version ? pb::OK : pb::UNAVAILABLE));
}

Task<> ClusterBackend::refresh_shards(Refreshes refreshes) {
  move_tasks_.wake();
  return owned_shards_.refresh(std::move(refreshes));
}

// The members are read after the commit, so a node that is not among them will read the change as it joins.
Task<> ClusterBackend::publish(std::uint64_t version) {
  std::vector<Member> members;
  Job read = [&] { members = cluster_.store.roster().view().members; };
  co_await run_on(cluster_.heartbeats, std::move(read));
  std::vector<Task<>> calls;
  for (Member& member : members) {
    if (member.id != lease_.node()) calls.push_back(bring_up_to(version, std::move(member)));
  }
  co_await when_all(std::move(calls));
  published_ = version;
}

// Waits until the member has this catalog version, or its lease to answer must have lapsed. Renewing that needs an
// up-to-date catalog, so by then the member either has the change or answers nothing.
Task<> ClusterBackend::bring_up_to(std::uint64_t version, Member member) {
  const Dispatcher& peers = dispatcher();
  const Instant began = peers.loop().now();
  const bool has_short_lease = format_level_of(member.id) > first_format_level;
  const Instant lapsed_at =
      began + (has_short_lease ? Timing{member.takeover_after}.quick_takeover_after() : member.takeover_after);
  Cancellation none;
  while (member.catalog_version < version && peers.loop().now() < lapsed_at) {
    if (const std::shared_ptr<Link> link = peers.link_to(member.id)) {
      pb::PeerCall call;
      call.set_catalog_version(version);
      const auto outcome = std::make_shared<Outcome>(pb::UNAVAILABLE);
      const auto answered = std::make_shared<Cancellation>();
      link->call(std::move(call), [outcome, answered](const pb::Reply& reply) {
        *outcome = reply.outcome();
        answered->cancel(Cancellation::Reason::stopping);
      });
      co_await sleep_for(lapsed_at - peers.loop().now(), *answered);
      if (*outcome == pb::OK) co_return;
    }
    membership_.request_round();
    co_await sleep_for(Timing::retry, none);
    if (peers.view_asked_at() <= began) continue;
    const Member* latest = peers.view().find(member.id);
    if (!latest) co_return;
    member.catalog_version = latest->catalog_version;
  }
}

}  // namespace sluice::cluster
