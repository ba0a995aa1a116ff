#include "cluster/transport/link.h"

#include <boost/asio/connect.hpp>

#include "cluster/transport/validation.h"
#include "crypto/primitives.h"
#include "net/authority.h"
#include "net/socket.h"

namespace sluice::cluster {

struct Link::Dialling {
  explicit Dialling(boost::asio::io_context& context) : resolver(context), socket(context) {}

  boost::asio::ip::tcp::resolver resolver;
  net::Socket::Tcp socket;
};

std::shared_ptr<Link> Link::dial(EventLoop& loop, const PeerSettings& settings, const Member& member, Job on_ready) {
  auto link = std::make_shared<Link>(loop, settings, member.id, std::move(on_ready));
  link->start_clock();
  link->connect(member.peer_address);
  return link;
}

Link::Link(EventLoop& loop, const PeerSettings& settings, NodeId member, Job on_ready)
    : Wire(loop, settings.timing),
      settings_(settings),
      member_(member),
      nonce_(secure_random_bytes(greeting_nonce_bytes)),
      on_ready_(std::move(on_ready)),
      dialling_(std::make_unique<Dialling>(loop.context())) {}

Link::~Link() = default;

void Link::connect(const std::string& address) {
  using boost::asio::ip::tcp;
  const std::optional<net::Authority> where = net::parse_authority(address);
  if (!where || !where->port) return close("its address is malformed");
  auto connected = [this, alive = shared_from_this()](const boost::system::error_code& error, const tcp::endpoint&) {
    if (error || closed()) return close(error.message());
    attach(net::Socket(std::move(dialling_->socket), settings_.tls), Side::caller);
    pb::Greeting greeting;
    greeting.set_protocol(peer_protocol);
    greeting.set_nonce(nonce_);
    send(greeting);
  };
  dialling_->resolver.async_resolve(
      where->host, std::to_string(*where->port), tcp::resolver::numeric_service,
      [this, connected](const boost::system::error_code& error, const tcp::resolver::results_type& found) {
        if (error || closed()) return close(error.message());
        boost::asio::async_connect(dialling_->socket, found, connected);
      });
}

void Link::call(pb::PeerCall request, ReplyHandler handler) {
  request.set_id(++last_id_);
  send(request);
  unanswered_.emplace(last_id_, Unanswered{std::move(request), std::move(handler)});
}

void Link::on_message(std::string_view bytes) {
  if (!trusted()) return on_greeting(bytes);
  pb::PeerAnswer answer;
  if (!parse_message(answer, bytes)) return close("it sent a malformed answer");
  told_goodbye_ = answer.goodbye();
  if (told_goodbye_) return close("it is stopping");
  const auto asked = unanswered_.find(answer.id());
  if (asked == unanswered_.end()) return;
  pb::Reply& reply = *answer.mutable_reply();
  if (!is_answer_to(asked->second.request.command(), reply)) return close("it sent a malformed answer");
  auto call = unanswered_.extract(asked);
  if (reply.has_unstarted()) *reply.mutable_unstarted() = std::move(*call.mapped().request.mutable_command());
  call.mapped().handler(std::move(reply));
}

void Link::on_greeting(std::string_view bytes) {
  pb::Greeting theirs;
  if (!parse_message(theirs, bytes) || theirs.protocol() != peer_protocol) return close("it speaks another protocol");
  const std::string nonces = nonce_ + theirs.nonce();
  if (!equal_secrets(theirs.proof(), proof(Side::listener, settings_.secret, nonces, member_))) {
    return close("what answers there is not that node");
  }
  pb::Greeting ours;
  ours.set_proof(proof(Side::caller, settings_.secret, nonces, member_));
  send(ours);
  trust();
  on_ready_();
}

void Link::on_tick() {
  if (trusted()) send(pb::PeerCall());
}

void Link::on_closed(std::string_view cause) {
  failure_ = cause;
  boost::system::error_code already_closed;
  std::ignore = dialling_->socket.close(already_closed);
  for (auto& [id, call] : std::exchange(unanswered_, {})) {
    call.handler(told_goodbye_ ? reply_unstarted(std::move(*call.request.mutable_command()))
                               : reply_with(pb::UNAVAILABLE));
  }
}

}  // namespace sluice::cluster
