#include "cluster/transport/peer_server.h"

#include <unordered_map>

#include "crypto/primitives.h"
#include "net/socket.h"

namespace sluice::cluster {
namespace {

// The listening end of a Link.
class PeerConnection final : public net::Connection, public Wire {
 public:
  PeerConnection(net::Connections& group, const PeerSettings& settings, const Lease& lease, const PeerHandler& handler)
      : Connection(group), Wire(loop(), settings.timing), settings_(settings), self_(lease.node()), handler_(handler) {}

  void start(net::Socket socket) {
    start_clock();
    attach(std::move(socket), Side::listener);
  }

  // Says goodbye and lets the calling node close. Closing here could reset the connection and lose the last answers.
  void stop() override {
    loop_.post([this, alive = shared_from_this()] {
      if (!trusted()) return close("this node is stopping");
      pb::PeerAnswer last;
      last.set_goodbye(true);
      send(last);
    });
  }

 private:
  bool shed() override { return false; }

  void on_message(std::string_view bytes) override {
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
    handler_(std::move(call), [this, id, alive = shared_from_this()](pb::Reply reply) mutable {
      loop_.post([this, id, alive = std::move(alive), reply = std::move(reply)]() mutable { answer(id, reply); });
    });
  }

  void answer(std::uint64_t id, pb::Reply& reply) {
    withdrawals_.erase(id);
    if (reply.has_unstarted()) reply.mutable_unstarted()->Clear();  // The caller has its own copy of the command.
    pb::PeerAnswer answer;
    answer.set_id(id);
    answer.mutable_reply()->Swap(&reply);
    send(answer);
  }

  void on_greeting(std::string_view bytes) {
    pb::Greeting theirs;
    if (!parse_message(theirs, bytes)) return close("it speaks another protocol");
    if (!nonces_.empty()) {
      if (equal_secrets(theirs.proof(), proof(Side::caller, settings_.secret, nonces_, self_))) return trust();
      return close("it is no member");
    }
    if (theirs.protocol() != peer_protocol || theirs.nonce().size() != greeting_nonce_bytes) {
      return close("it speaks another protocol");
    }
    pb::Greeting ours;
    ours.set_protocol(peer_protocol);
    ours.set_nonce(secure_random_bytes(greeting_nonce_bytes));
    nonces_ = theirs.nonce() + ours.nonce();
    ours.set_proof(proof(Side::listener, settings_.secret, nonces_, self_));
    send(ours);
  }

  // Withdraws the disconnected node's polls, so that they lease no messages.
  void on_closed(std::string_view /*cause*/) override {
    for (auto& [id, withdrawal] : std::exchange(withdrawals_, {})) {
      handler_(std::move(withdrawal), [](const pb::Reply&) {});
    }
  }

  const PeerSettings& settings_;
  const NodeId self_;
  const PeerHandler& handler_;
  std::string nonces_;
  std::unordered_map<std::uint64_t, pb::PeerCall> withdrawals_;  // By the id of the poll's call.
};

}  // namespace

void PeerServer::start(const PeerSettings& settings, const Lease& lease, const PeerHandler& handler) {
  accept_with([&](net::Connections& group, net::Socket socket) {
    std::make_shared<PeerConnection>(group, settings, lease, handler)->start(std::move(socket));
  });
}

}  // namespace sluice::cluster
