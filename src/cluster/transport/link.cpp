#include "cluster/transport/link.h"

#include "cluster/transport/validation.h"
#include "crypto/primitives.h"

namespace sluice::cluster {

std::shared_ptr<Link> Link::dial(Loop& loop, Network& network, const PeerSettings& settings, const Member& member,
                                 Job on_change) {
  auto link = std::make_shared<Link>(loop, network, settings, member, std::move(on_change));
  link->start();
  pb::Greeting greeting;
  greeting.set_protocol(peer_protocol);
  greeting.set_nonce(link->nonce_);
  link->send(greeting);
  return link;
}

Link::Link(Loop& loop, Network& network, const PeerSettings& settings, const Member& member, Job on_change)
    : Wire(loop, network.dial(loop, member.peer_address), Side::caller, settings.timing),
      settings_(settings),
      member_(member.id),
      nonce_(secure_random_bytes(greeting_nonce_bytes)),
      on_change_(std::move(on_change)) {}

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
  on_change_();
}

void Link::on_tick() {
  if (trusted()) send(pb::PeerCall());
}

void Link::on_closed(std::string_view cause) {
  failure_ = cause;
  for (auto& [id, call] : std::exchange(unanswered_, {})) {
    call.handler(told_goodbye_ ? reply_unstarted(std::move(*call.request.mutable_command()))
                               : reply_with(pb::UNAVAILABLE));
  }
  if (trusted()) on_change_();
}

}  // namespace sluice::cluster
