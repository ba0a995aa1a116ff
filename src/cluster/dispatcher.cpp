#include "cluster/dispatcher.h"

namespace sluice::cluster {
namespace {

// Repeating a Receive can orphan the first one's leases, as a client's retry would. They end at the visibility timeout.
bool is_repeatable(const pb::Command& command) {
  return command.has_receive() || command.has_watch() || command.has_count() || command.has_count_older() ||
         command.has_list_channels() || command.has_rank_channels() || command.has_peek() || command.has_history() ||
         command.has_explain();
}

void set_wait(pb::Command& command, Millis wait) {
  const auto millis = static_cast<std::uint32_t>(std::max(wait, Millis{0}).count());
  if (command.has_watch()) return command.mutable_watch()->set_wait_millis(millis);
  command.mutable_receive()->set_wait_millis(millis);
}

// Another node cannot reserve this one's memory, so it is asked for no more than would fit now.
void limit_to_spare_room(pb::Receive& request, const AnswerRoom& room) {
  const std::uint64_t asked = request.bytes_max() != 0 ? request.bytes_max() : UINT32_MAX;
  request.set_bytes_max(static_cast<std::uint32_t>(std::clamp<std::uint64_t>(room.spare_bytes(), 1, asked)));
}

}  // namespace

Dispatcher::Dispatcher(Loop& loop, Network& network, OwnedShards& owned_shards, const Lease& lease,
                       const PeerSettings& settings, std::function<void()> request_round)
    : loop_(loop),
      network_(network),
      owned_shards_(owned_shards),
      lease_(lease),
      settings_(settings),
      request_round_(std::move(request_round)) {}

void Dispatcher::use(std::shared_ptr<const ClusterView> view, Instant asked_at) {
  if (closed_) return;
  view_ = std::move(view);
  view_asked_at_ = asked_at;
  for (auto peer = peers_.begin(); peer != peers_.end();) {
    const auto next = std::next(peer);
    if (!view_->find(peer->first)) peers_.extract(peer).mapped().link->close("it has left");
    peer = next;
  }
  for (const Member& member : view_->members) {
    if (member.id == lease_.node()) continue;
    Peer& peer = peers_[member.id];
    if (peer.link && !peer.link->closed()) continue;
    if (peer.link) peer.last_failure = peer.link->failure();
    peer.link = Link::dial(loop_, network_, settings_, member, [this, id = member.id] {
      if (link_to(id)) return retry_held();
      if (!closed_) request_round_();  // The sooner its last heartbeat is seen, the sooner it can be evicted.
    });
  }
  retry_held();
}

std::shared_ptr<Link> Dispatcher::link_to(NodeId member) const {
  const auto peer = peers_.find(member);
  return peer != peers_.end() && peer->second.link->ready() ? peer->second.link : nullptr;
}

bool Dispatcher::link_is_broken(NodeId member) const {
  const auto peer = peers_.find(member);
  return peer != peers_.end() && !peer->second.link->ready() &&
         (peer->second.link->closed() || !peer->second.last_failure.empty());
}

std::string Dispatcher::last_failure(NodeId member) const {
  const auto peer = peers_.find(member);
  return peer == peers_.end() || peer->second.last_failure.empty() ? "it does not answer" : peer->second.last_failure;
}

void Dispatcher::submit(pb::Command command, ReplyHandler handler) {
  if (command.has_withdraw()) {
    withdraw(std::move(command));
    return handler({});
  }
  const auto call = std::make_shared<Call>();
  call->repeatable = is_repeatable(command);
  call->poll = parking_id(command);
  call->wait_ends = loop_.now() + wait_of(command);
  // An Import is never held: its source shard retries it, and could not be handed over while it waited here.
  call->give_up_at = call->wait_ends + (command.has_import() ? Millis{0} : settings_.timing.owner_wait());
  call->command = std::move(command);
  call->handler = std::move(handler);
  if (call->poll) polls_[*call->poll] = call;
  attempt(call);
}

void Dispatcher::close() {
  closed_ = true;
  for (auto& [id, peer] : std::exchange(peers_, {})) peer.link->close("this node is stopping");
  retry_held();
}

void Dispatcher::attempt(const CallPtr& call) {
  const ShardId shard = call->command.shard();
  const Instant now = loop_.now();
  const bool would_overtake = call->command.has_send() && sends_held_for_.test(shard % shards_max);
  if (closed_ || !lease_.may_answer(now) || would_overtake) return hold(call);
  const bool here = owned_shards_.runs(shard);
  call->link = !here && shard < view_->owners.size() ? link_to(view_->owners[shard]) : nullptr;
  if (!here && !call->link) return hold(call);

  if (call->poll) set_wait(call->command, call->wait_ends - now);
  call->under_way = true;
  pb::Command command;
  if (call->repeatable) {
    command = call->command;
  } else {
    command.Swap(&call->command);
  }
  AnswerRoom* room = call->handler.room();
  if (room && call->link && command.has_receive()) limit_to_spare_room(*command.mutable_receive(), *room);
  auto replied = [this, alive = shared_from_this(), call = call](pb::Reply reply) mutable {
    // Only polls are tracked here, so any other call can complete on the shard's thread.
    if (!call->poll && reply.outcome() != pb::UNAVAILABLE) return call->handler(std::move(reply));
    loop_.post([alive = std::move(alive), call = std::move(call), reply = std::move(reply)]() mutable {
      alive->on_reply(call, std::move(reply));
    });
  };
  send(call->link, std::move(command), ReplyHandler(std::move(replied), room));
}

void Dispatcher::send(const std::shared_ptr<Link>& link, pb::Command command, ReplyHandler handler) {
  if (!link) return owned_shards_.submit(std::move(command), std::move(handler));
  pb::PeerCall request;
  request.mutable_command()->Swap(&command);
  link->call(std::move(request), std::move(handler));
}

void Dispatcher::on_reply(const CallPtr& call, pb::Reply reply) {
  call->under_way = false;
  if (!call->handler) return;
  if (reply.outcome() != pb::UNAVAILABLE || (!reply.has_unstarted() && !call->repeatable)) {
    return finish(call, std::move(reply));
  }
  if (call->withdrawn) return finish(call, {});
  if (!call->repeatable) call->command.Swap(reply.mutable_unstarted());
  hold(call);
}

void Dispatcher::hold(const CallPtr& call) {
  if (closed_ || loop_.now() >= call->give_up_at) return finish(call, reply_with(pb::UNAVAILABLE));
  held_.push_back(call);
  if (call->command.has_send()) sends_held_for_.set(call->command.shard() % shards_max);
  if (held_.size() > 1) return;
  timer_ = loop_.run_at(loop_.now() + Timing::retry, [this] {
    request_round_();
    retry_held();
  });
}

void Dispatcher::retry_held() {
  loop_.cancel(timer_);
  sends_held_for_.reset();
  for (const CallPtr& call : std::exchange(held_, {})) {
    if (call->handler) attempt(call);
  }
}

void Dispatcher::finish(const CallPtr& call, pb::Reply reply) {
  if (call->poll) polls_.erase(*call->poll);
  std::exchange(call->handler, nullptr)(std::move(reply));
}

// Goes to wherever its poll went. If the poll has ended, it only passes on a hint, which expires anyway if it is lost.
void Dispatcher::withdraw(pb::Command command) {
  const auto found = polls_.find(command.withdraw().poll());
  const CallPtr call = found == polls_.end() ? nullptr : found->second;
  if (call && !call->under_way) return finish(call, {});
  if (closed_) return;

  const ShardId shard = command.shard();
  const bool routed = shard < view_->owners.size() && !owned_shards_.runs(shard);
  const std::shared_ptr<Link> link = call ? call->link : routed ? link_to(view_->owners[shard]) : nullptr;
  if (!link || link->ready()) send(link, std::move(command), [](const pb::Reply&) {});
  if (!call) return;
  call->withdrawn = true;
  // A Watch takes nothing, so its poll need not wait for a distant or dead owner to confirm this.
  if (call->command.has_watch()) finish(call, {});
}

}  // namespace sluice::cluster
