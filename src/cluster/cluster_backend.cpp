#include "cluster/cluster.h"

#include <fmt/format.h>

#include "base/await.h"
#include "base/check.h"
#include "base/crypto.h"
#include "base/log.h"
#include "base/random.h"
#include "broker/catalog_log.h"
#include "broker/tenure.h"
#include "cluster/peer_address.h"
#include "cluster/placement.h"
#include "runtime/block_on.h"

namespace sluice::cluster {
namespace {

// Divides evenly among 1, 2, 3, 4 or 6 nodes.
constexpr std::uint32_t cluster_shards_default = 12;

// The heartbeat's, one for the catalog, and one for looking up whom to tell of a change.
constexpr std::size_t control_connections_max = 3;

Task<> run_now(Job job) { co_return job(); }

Task<> refresh_shard(Holdings& holdings, pb::Command refresh) {
  Pending<pb::Reply> reply;
  holdings.submit(std::move(refresh), reply.resolver());
  co_await reply;
}

}  // namespace

Cluster::Cluster(const std::vector<EventLoop*>& loops, Platform platform, const http::Tls& tls, ClusterOptions options)
    : options_(std::move(options)),
      platform_(std::move(platform)),
      store_(options_.store),
      control_database_(options_.store, control_connections_max, options_.timing.patience()),
      peer_settings_{roster_.secret(), options_.timing, tls.certificate() ? http::calling_side() : nullptr},
      catalog_(std::make_unique<postgres::PostgresLog>(control_database_, control_database_, "catalog", 0),
               *platform_.writers, lease_, std::bind_front(&Cluster::refresh_shards, this)),
      holdings_(*this, platform_, store_, lease_, move_tasks_, std::bind_front(&Cluster::on_holdings_changed, this)),
      peer_handler_(std::bind_front(&Cluster::on_peer_call, this)),
      peer_server_(loops, peer_bind_address(options_.listening, options_.advertise), tls) {
  std::vector<EventLoop*> all = loops;
  all.push_back(&control_);
  for (EventLoop* loop : all) {
    dispatchers_.push_back(
        std::make_shared<Dispatcher>(*loop, holdings_, lease_, peer_settings_, [this] { membership_->hurry(); }));
  }
  membership_ =
      std::make_unique<Membership>(Membership::Parts{roster_, *platform_.writers, lease_, catalog_, holdings_,
                                                     *dispatchers_.back(), std::bind_front(&Cluster::announce, this)},
                                   Member{.address = client_address(options_.listening, options_.advertise),
                                          .peer_address = peer_address(peer_server_.address(), options_.advertise),
                                          .takeover_after = options_.timing.takeover_after});
}

Cluster::~Cluster() {
  block_on(control_, move_tasks_.stop());
  block_on(control_, membership_->hand_over());
  peer_server_.stop();
  block_on(control_, membership_->leave());
  for (const auto& each : dispatchers_) block_on(each->loop(), run_now([&each] { each->close(); }));
  control_.stop();
}

void Cluster::join() {
  peer_server_.start(peer_settings_, lease_, peer_handler_);
  block_on(control_, start());
}

Task<> Cluster::start() {
  co_await catalog_.catch_up();
  refuse_unfinished_restore(catalog());
  co_await membership_->join();
  std::function<void(CatalogEdit&)> provision = [this](CatalogEdit& edit) {
    const bool by_default = options_.shards == 0 && edit.catalog().shard_count() == 0;
    edit.provision(by_default ? cluster_shards_default : options_.shards);
  };
  if (catalog().shard_count() < std::max(options_.shards, 1U)) co_await change_catalog(std::move(provision));
}

void Cluster::take_part() {
  control_.post([this] { membership_->want_shards(); });
  block_on(control_, wait_until([this] { return ready(); }, control_.now() + options_.timing.takeover_after));
}

ClusterStatus Cluster::status() const {
  const std::lock_guard lock(view_mutex_);
  return status_of(*view_);
}

Task<> Cluster::change_catalog(std::function<void(CatalogEdit&)> edit) {
  co_await become_current();
  try {
    const std::uint64_t version = co_await catalog_.change(std::move(edit));
    if (version != published_) co_await publish(version);
  } catch (const StoreError& error) {
    log_error(fmt::format("The catalog could not be written: {}", error.what()));
    throw Refusal(dynamic_cast<const StoreFull*>(&error) ? pb::STORE_FULL : pb::UNAVAILABLE);
  }
}

void Cluster::submit(pb::Command command, ReplyHandler handler) {
  dispatcher().submit(std::move(command), std::move(handler));
}

std::uint64_t Cluster::draw() {
  thread_local Random random(secure_random_number());
  return random.next();
}

Task<> Cluster::become_current() {
  std::function<bool()> renewed = [this] { return current(); };
  co_await wait_until(renewed, control_.now() + options_.timing.patience());
  if (!current()) throw Refusal(pb::UNAVAILABLE);
}

Dispatcher& Cluster::dispatcher() const {
  const Loop* loop = &Loop::current();
  const auto found = std::ranges::find_if(dispatchers_, [&](const auto& each) { return &each->loop() == loop; });
  require(found != dispatchers_.end());
  return **found;
}

void Cluster::announce(const std::shared_ptr<const ClusterView>& view, Instant asked_at) {
  for (const auto& each : dispatchers_) each->loop().post([each, view, asked_at] { each->use(view, asked_at); });
  eligible_ = std::ranges::count(eligible_members(*view), lease_.node()) > 0;
  const std::lock_guard lock(view_mutex_);
  view_ = view;
}

void Cluster::on_holdings_changed(NodeId heir) {
  membership_->hurry();
  const std::shared_ptr<Link> link = dispatcher().link_to(heir);
  if (!link) return;
  pb::PeerCall call;
  call.set_look(true);
  link->call(std::move(call), [](const pb::Reply&) {});
}

void Cluster::on_peer_call(pb::PeerCall call, ReplyHandler handler) {
  switch (call.kind_case()) {
    case pb::PeerCall::kCommand: return holdings_.submit(std::move(*call.mutable_command()), std::move(handler));
    case pb::PeerCall::kCatalogVersion: spawn(catch_up_for_peer(call.catalog_version(), std::move(handler))); return;
    case pb::PeerCall::kLook: membership_->hurry(); return handler({});
    case pb::PeerCall::KIND_NOT_SET: return handler(reply_with(pb::UNAVAILABLE));
  }
}

Task<> Cluster::catch_up_for_peer(std::uint64_t version, ReplyHandler handler) {
  try {
    if (catalog_.version() < version) co_await catalog_.catch_up();
  } catch (const StoreError&) {
    co_return handler(reply_with(pb::UNAVAILABLE));  // The heartbeat logs the cause.
  }
  handler(reply_with(catalog_.version() >= version ? pb::OK : pb::UNAVAILABLE));
}

// A shard that is not serving reads the catalog afresh when it is again, so the outcomes do not matter.
Task<> Cluster::refresh_shards(std::vector<pb::Command> refreshes) {
  std::vector<Task<>> calls;
  calls.reserve(refreshes.size());
  for (pb::Command& refresh : refreshes) calls.push_back(refresh_shard(holdings_, std::move(refresh)));
  move_tasks_.wake();
  co_await when_all(std::move(calls));
}

// The members are read after the commit, so a node that is not among them will read the change as it joins.
Task<> Cluster::publish(std::uint64_t version) {
  std::vector<Member> members;
  Job read = [&] { members = roster_.members(); };
  co_await run_on(*platform_.writers, std::move(read));
  std::vector<Task<>> calls;
  for (Member& member : members) {
    if (member.id != lease_.node()) calls.push_back(bring_up_to(version, std::move(member)));
  }
  co_await when_all(std::move(calls));
  published_ = version;
}

// A lease is renewed only with an up-to-date catalog. So once a member's has had time to end, it has the change or
// serves nothing.
Task<> Cluster::bring_up_to(std::uint64_t version, Member member) {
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
    membership_->hurry();
    co_await sleep_for(Timing::retry, none);
    if (peers.view_asked_at() <= began) continue;
    const Member* latest = peers.view().find(member.id);
    if (!latest) co_return;
    member.catalog_version = latest->catalog_version;
  }
}

}  // namespace sluice::cluster
