#include "cluster/cluster_backend.h"

#include "async/await.h"
#include "base/check.h"
#include "base/random.h"
#include "cluster/membership/placement.h"
#include "cluster/transport/peer_address.h"
#include "cluster/transport/validation.h"
#include "crypto/primitives.h"
#include "store/too_new.h"
#include "telemetry/log.h"

namespace sluice::cluster {
namespace {

// Divides evenly among 1, 2, 3, 4 or 6 nodes.
constexpr std::uint32_t cluster_shards_default = 12;

Task<> run_now(Job job) { co_return job(); }

// A node of release 1 does not know MEMORY_FULL.
ReplyHandler in_terms_of_level_1(ReplyHandler handler) {
  return [handler = std::move(handler)](pb::Reply reply) mutable {
    if (reply.outcome() == pb::MEMORY_FULL) reply.set_outcome(pb::UNAVAILABLE);
    handler(std::move(reply));
  };
}

}  // namespace

ClusterBackend::ClusterBackend(const std::vector<EventLoop*>& loops, Platform platform, const net::Tls& tls,
                               ClusterOptions options)
    : options_(std::move(options)),
      platform_(std::move(platform)),
      store_(options_.store,
             {.roster_timeout = options_.timing.owner_wait(), .connections = options_.store_connections}),
      peer_settings_{roster_.secret(), options_.timing, tls.certificate() ? net::client_tls_context() : nullptr},
      catalog_(store_.open_catalog_log(), *platform_.writers, platform_.memory->catalog, platform_.seed,
               std::bind_front(&ClusterBackend::refresh_shards, this)),
      owned_shards_(*this, platform_, store_, lease_, move_tasks_,
                    std::bind_front(&ClusterBackend::on_shards_changed, this)),
      peer_handler_(std::bind_front(&ClusterBackend::on_peer_call, this)),
      peer_server_(loops, peer_bind_address(options_.listening, options_.advertise), tls, platform_.memory) {
  std::vector<EventLoop*> all = loops;
  all.push_back(&control_);
  for (EventLoop* loop : all) {
    dispatchers_.push_back(std::make_shared<Dispatcher>(*loop, owned_shards_, lease_, peer_settings_,
                                                        [this] { membership_->request_round(); }));
  }
  membership_ = std::make_unique<Membership>(
      Membership::Parts{roster_, *platform_.writers, lease_, catalog_, owned_shards_, *dispatchers_.back(),
                        std::bind_front(&ClusterBackend::announce, this)},
      Member{.address = client_address(options_.listening, options_.advertise),
             .peer_address = peer_address(peer_server_.address(), options_.advertise),
             .takeover_after = options_.timing.takeover_after});
}

ClusterBackend::~ClusterBackend() {
  block_on(control_, move_tasks_.stop());
  block_on(control_, membership_->hand_over());
  peer_server_.stop();
  block_on(control_, membership_->leave());
  for (const auto& each : dispatchers_) block_on(each->loop(), run_now([&each] { each->close(); }));
  control_.stop();
}

void ClusterBackend::join() {
  peer_server_.start(peer_settings_, lease_, peer_handler_);
  block_on(control_, start());
}

Task<> ClusterBackend::start() {
  co_await catalog_.catch_up();
  refuse_unfinished_restore(catalog());
  co_await membership_->join();
  CatalogEditor provision = [this](CatalogEdit& edit) {
    const bool by_default = options_.shards == 0 && edit.catalog().shard_count() == 0;
    edit.provision(by_default ? cluster_shards_default : options_.shards);
  };
  if (catalog().shard_count() < std::max(options_.shards, 1U)) co_await change_catalog(std::move(provision));
}

void ClusterBackend::take_part() {
  control_.post([this] { membership_->want_shards(); });
  block_on(control_, wait_until([this] { return ready(); }, control_.now() + options_.timing.takeover_after));
}

ClusterStatus ClusterBackend::status() const {
  const std::lock_guard lock(view_mutex_);
  return status_of(*view_);
}

Task<> ClusterBackend::change_catalog(CatalogEditor edit) {
  co_await become_current();
  CatalogEditor while_current = [&](CatalogEdit& steps) {
    if (!current()) throw Refusal(pb::UNAVAILABLE);
    edit(steps);
  };
  try {
    const std::uint64_t version = co_await catalog_.change(std::move(while_current));
    if (version != published_) co_await publish(version);
  } catch (const StoreError& error) {
    refuse_change(error);
  }
}

void ClusterBackend::submit(pb::Command command, ReplyHandler handler) {
  dispatcher().submit(std::move(command), std::move(handler));
}

std::uint64_t ClusterBackend::draw() {
  thread_local Random random(secure_random_number());
  return random.next();
}

Task<> ClusterBackend::become_current() {
  std::function<bool()> renewed = [this] { return current(); };
  co_await wait_until(renewed, control_.now() + options_.timing.owner_wait());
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
  eligible_ = std::ranges::count(eligible_members(*view), lease_.node()) > 0;
  const std::lock_guard lock(view_mutex_);
  view_ = view;
}

void ClusterBackend::on_shards_changed(NodeId next_owner) {
  membership_->request_round();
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
    case pb::PeerCall::kRefreshView: membership_->request_round(); return handler({});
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
  return send_refreshes(std::bind_front(&OwnedShards::submit, &owned_shards_), std::move(refreshes));
}

// The members are read after the commit, so a node that is not among them will read the change as it joins.
Task<> ClusterBackend::publish(std::uint64_t version) {
  std::vector<Member> members;
  Job read = [&] { members = roster_.view().members; };
  co_await run_on(*platform_.writers, std::move(read));
  std::vector<Task<>> calls;
  for (Member& member : members) {
    if (member.id != lease_.node()) calls.push_back(bring_up_to(version, std::move(member)));
  }
  co_await when_all(std::move(calls));
  published_ = version;
}

// Waits until the member has this catalog version, or its lease must have expired. Renewing a lease needs an up-to-date
// catalog, so by then the member either has the change or is not serving.
Task<> ClusterBackend::bring_up_to(std::uint64_t version, Member member) {
  const Dispatcher& peers = dispatcher();
  const Instant began = peers.loop().now();
  Cancellation none;
  while (member.catalog_version < version && peers.loop().now() < began + member.takeover_after) {
    if (const std::shared_ptr<Link> link = peers.link_to(member.id)) {
      pb::PeerCall call;
      call.set_catalog_version(version);
      Pending<pb::Reply> pending;
      link->call(std::move(call), pending.resolver());
      const pb::Reply reply = co_await pending;
      if (reply.outcome() == pb::OK) co_return;
    }
    membership_->request_round();
    co_await sleep_for(Timing::retry, none);
    if (peers.view_asked_at() <= began) continue;
    const Member* latest = peers.view().find(member.id);
    if (!latest) co_return;
    member.catalog_version = latest->catalog_version;
  }
}

}  // namespace sluice::cluster
