#include "cluster/transport/peer_session.h"

#include "async/await.h"
#include "crypto/primitives.h"

namespace sluice::cluster {
namespace {

// A poll that another node has parked here: its command, its timer and its withdrawal.
constexpr std::size_t remote_poll_bytes = 1536;

// A call is held as parsed, and again while the shard copies its messages.
constexpr std::size_t small_call_bytes_max = 16 << 10;
constexpr std::size_t call_copies = 2;

// What a call holds until it is answered.
struct CallMemory {
  explicit CallMemory(MemoryAccount& buffers) : call(buffers), answer(buffers) {}

  MemoryCharge call;
  AnswerRoom answer;
};

Task<> run_call(const PeerService& service, pb::PeerCall call) {
  Pending<pb::Reply> reply;
  service.handle(std::move(call), reply.resolver());
  co_await reply;
}

}  // namespace

PeerSession::PeerSession(Loop& loop, std::unique_ptr<Stream> stream, const PeerService& service)
    : Wire(loop, std::move(stream), Side::listener, service.settings.timing),
      service_(service),
      self_(service.lease.node()) {}

// It lets the calling node close. Closing here could reset the connection and lose the last answers.
void PeerSession::say_goodbye() {
  loop_.post([this, alive = shared_from_this()] {
    if (!trusted()) return close("this node is stopping");
    pb::PeerAnswer last;
    last.set_goodbye(true);
    send(last);
  });
}

void PeerSession::declare_memory() {
  hold_memory(input_bytes() + withdrawals_.size() * remote_poll_bytes, output_bytes());
}

void PeerSession::on_message(std::string_view bytes) {
  if (!trusted()) return on_greeting(bytes);
  pb::PeerCall call;
  if (!parse_message(call, bytes)) return close("it sent a malformed call");
  const std::uint64_t id = call.id();
  if (id == 0) return send(pb::PeerAnswer());
  if (const auto poll = parking_id(call.command())) {
    pb::Command& withdrawal = *withdrawals_[id].mutable_command();
    withdrawal.set_shard(call.command().shard());
    withdrawal.set_partition(call.command().partition());
    withdrawal.mutable_withdraw()->set_poll(*poll);
  }
  std::unique_ptr<CallMemory> held;
  if (call.command().has_receive() || bytes.size() > small_call_bytes_max) {
    held = std::make_unique<CallMemory>(service_.buffers);
    if (bytes.size() > small_call_bytes_max) held->call.set(call_copies * bytes.size());
  }
  AnswerRoom* room = call.command().has_receive() ? &held->answer : nullptr;
  const Asked asked{id, call.command().shard(), call.command().partition()};
  auto replied = [this, asked, alive = shared_from_this(), held = std::move(held)](pb::Reply reply) mutable {
    loop_.post([this, asked, alive = std::move(alive), held = std::move(held), reply = std::move(reply)]() mutable {
      answer(asked, reply);
    });
  };
  service_.handle(std::move(call), ReplyHandler(std::move(replied), room));
  declare_memory();
}

void PeerSession::answer(const Asked& asked, pb::Reply& reply) {
  withdrawals_.erase(asked.id);
  if (reply.has_unstarted()) reply.mutable_unstarted()->Clear();  // The caller has its own copy of the command.
  net::Undo undo = undo_of(asked, reply);
  pb::PeerAnswer answer;
  answer.set_id(asked.id);
  answer.mutable_reply()->Swap(&reply);
  send(answer, std::move(undo));
  declare_memory();
}

net::Undo PeerSession::undo_of(const Asked& asked, const pb::Reply& reply) const {
  std::optional<pb::Command> command = give_back_of(asked.shard, asked.partition, reply);
  if (!command) return nullptr;
  pb::PeerCall give_back;
  give_back.mutable_command()->Swap(&*command);
  return [&service = service_, give_back = std::move(give_back)]() mutable {
    return run_call(service, std::move(give_back));
  };
}

void PeerSession::on_greeting(std::string_view bytes) {
  pb::Greeting theirs;
  if (!parse_message(theirs, bytes)) return close("it speaks another protocol");
  if (!nonces_.empty()) {
    if (equal_secrets(theirs.proof(), proof(Side::caller, service_.settings.secret, nonces_, self_))) return trust();
    return close("it is no member");
  }
  if (theirs.protocol() != peer_protocol || theirs.nonce().size() != greeting_nonce_bytes) {
    return close("it speaks another protocol");
  }
  pb::Greeting ours;
  ours.set_protocol(peer_protocol);
  ours.set_nonce(secure_random_bytes(greeting_nonce_bytes));
  nonces_ = theirs.nonce() + ours.nonce();
  ours.set_proof(proof(Side::listener, service_.settings.secret, nonces_, self_));
  send(ours);
}

// Withdraws the disconnected node's polls, so that they lease no messages.
void PeerSession::on_closed(std::string_view /*cause*/) {
  for (auto& [id, withdrawal] : std::exchange(withdrawals_, {})) {
    service_.handle(std::move(withdrawal), [](const pb::Reply&) {});
  }
}

}  // namespace sluice::cluster
