#include "api/oci/stomp/session.h"

#include <exception>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/common/exchange.h"
#include "api/oci/error.h"
#include "api/oci/stomp/destination.h"
#include "api/oci/stomp/limits.h"
#include "broker/receipt.h"

namespace sluice::stomp {
namespace {

// The text of the ERROR frame for an exception.
std::string complaint_about(const std::exception& failure) {
  if (dynamic_cast<const ProtocolError*>(&failure)) return failure.what();
  return api::translate<oci::Error>(failure, "STOMP").what();
}

// The text goes in both the header and the body, since clients show one or the other. Without the charset, the stompit
// client throws an error that applications cannot catch.
Frame error_frame(const std::string& complaint, bool connected) {
  Frame error{"ERROR",
              {{"message", complaint},
               {"content-type", "text/plain;charset=utf-8"},
               {"content-length", std::to_string(complaint.size())}},
              complaint};
  if (!connected) error.headers.emplace_back("version", supported_versions);
  return error;
}

}  // namespace

void Session::read(std::string_view& input) {
  try {
    while (!input.empty() && wants_frames()) {
      if (std::optional<Frame> frame = reader_.read(input, version())) spawn(handle(std::move(*frame)));
    }
  } catch (const ProtocolError& malformed) {
    Answer& answer = owe_answer(reader_.partial());
    answer.complaint = malformed.what();
    answer.ready = true;
    end();
  }
}

void Session::end(std::optional<std::string> complaint) {
  if (!std::exchange(ending_, true) && complaint)
    answers_.push_back({.complaint = std::move(complaint), .ready = true});
  reader_ = {};
  stop_deliveries();
  send_ready_answers();
}

void Session::stop_deliveries() {
  for (const auto& [id, subscription] : std::exchange(subscriptions_, {})) subscription->end();
}

void Session::resume() {
  for (const auto& [id, subscription] : subscriptions_) subscription->wake();
}

bool Session::wants_frames() const {
  return !ending_ && !submitting_ && answers_.size() < frames_underway_max && bytes_underway_ < bytes_underway_max &&
         !wire_.congested();
}

Session::Answer& Session::owe_answer(const Frame& frame) {
  Answer& answer = answers_.emplace_back();
  answer.receipt = frame.header("receipt");
  return answer;
}

Task<> Session::handle(Frame frame) {
  const std::shared_ptr<Wire> keep_alive = wire_.shared_from_this();
  Answer& answer = owe_answer(frame);
  std::size_t bytes = frame.body.size() + frame_overhead_bytes;
  for (const auto& [name, value] : frame.headers) bytes += name.size() + value.size();
  bytes_underway_ += bytes;
  try {
    co_await dispatch(std::move(frame));
  } catch (const std::exception& failure) {
    answer.complaint = complaint_about(failure);
    end();
  }
  bytes_underway_ -= bytes;
  answer.ready = true;
  send_ready_answers();
}

Task<> Session::dispatch(Frame frame) {
  const std::string_view command = frame.command;
  const bool uses_catalog = command == "SEND" || command == "ACK" || command == "NACK" || command == "SUBSCRIBE";
  if ((terms_ ? uses_catalog : login_.needed()) && !broker_.current()) {
    submitting_ = true;
    co_await broker_.become_current();
    let_next_frame_follow();
  }
  if (command == "CONNECT" || command == "STOMP") {
    connect(frame);
  } else if (!terms_) {
    throw ProtocolError("The first frame must be CONNECT.");
  } else if (frame.header("transaction") || command == "BEGIN" || command == "COMMIT" || command == "ABORT") {
    throw ProtocolError("Transactions are not supported.");
  } else if (command == "SEND") {
    co_await publish(std::move(frame));
  } else if (command == "ACK" || command == "NACK") {
    co_await settle(std::move(frame));
  } else if (command == "SUBSCRIBE") {
    subscribe(frame);
  } else if (command == "UNSUBSCRIBE") {
    unsubscribe(frame);
  } else {
    end();  // DISCONNECT is the only other command that the reader lets through.
  }
}

// The wire reads on in a later turn, so the caller's frame still goes first.
void Session::let_next_frame_follow() {
  submitting_ = false;
  wire_.review();
}

void Session::connect(const Frame& frame) {
  if (terms_) throw ProtocolError("The client is already connected.");
  login_.accept(frame, [this] { review_login(); });
  terms_ = negotiate(frame);
  wire_.write(encode(connected_frame(*terms_), version()), nullptr);
}

void Session::review_login() {
  try {
    std::ignore = login_.caller();
  } catch (const auth::Denial& denial) {
    end(complaint_about(denial));
  }
}

Task<> Session::publish(Frame frame) {
  Publication publication = read_publication(std::move(frame), broker_.catalog(), login_.caller());
  const std::string channel = publication.message.channel;
  std::vector<Outgoing> messages;
  messages.push_back(std::move(publication.message));
  submitting_ = true;
  const SendOptions options{.on_submit = [this] { let_next_frame_follow(); }};
  const std::vector<Sent> sent = co_await broker_.send(publication.queue, std::move(messages), options);
  if (sent.front().outcome == pb::CHANNEL_FULL) throw oci::channel_full(channel);
  if (sent.front().outcome != pb::OK) throw oci::Error::from(sent.front().outcome);
}

// A receipt names its queue, so it works on any connection. One that is stale does nothing, and is no error.
Task<> Session::settle(Frame frame) {
  std::string text(frame.required_header(version() == Version::v1_2 ? "id" : "message-id"));
  const std::optional<Receipt> receipt = verify_receipt(text, broker_.catalog().installation().receipt_key());
  if (!receipt) throw ProtocolError(fmt::format("{} names no message that this server delivered.", frame.command));
  for (const auto& [id, subscription] : subscriptions_) subscription->release(text);
  const QueuePtr queue = broker_.catalog().find(queue_of(receipt->partition));
  if (!queue) co_return;
  ChannelSet permitted =
      login_.caller().require(frame.command == "ACK" ? auth::deleting : auth::changing_visibility, *queue);
  std::vector<Settled> settled;
  if (frame.command == "ACK") {
    std::vector<std::string> receipts(1, text);
    settled = co_await broker_.remove(queue, std::move(receipts), pb::LATEST_DELIVERY, std::move(permitted));
  } else {
    std::vector<VisibilityChange> changes;
    changes.push_back({std::move(text), Seconds{0}});
    settled = co_await broker_.change_visibility(queue, std::move(changes), pb::LATEST_DELIVERY, std::move(permitted));
  }
  if (settled.front().outcome == pb::CHANNEL_FORBIDDEN) throw oci::Error::from(pb::CHANNEL_FORBIDDEN);
}

void Session::subscribe(const Frame& frame) {
  if (ending_) return;  // It ended while this frame waited for the catalog.
  const std::string_view id = frame.required_header("id");
  if (subscriptions_.contains(id)) throw ProtocolError("This connection already has a subscription with that id.");
  if (subscriptions_.size() >= subscriptions_max) {
    throw ProtocolError(fmt::format("A connection may have at most {} subscriptions.", subscriptions_max));
  }
  auto subscription = std::make_shared<Subscription>(broker_, login_, wire_, version(), frame);
  subscriptions_.emplace(id, subscription);
  spawn(serve(std::move(subscription)));
}

void Session::unsubscribe(const Frame& frame) {
  const auto found = subscriptions_.find(frame.required_header("id"));
  if (found == subscriptions_.end()) return;
  found->second->end();
  subscriptions_.erase(found);
}

Task<> Session::serve(std::shared_ptr<Subscription> subscription) {
  const std::shared_ptr<Wire> keep_alive = wire_.shared_from_this();
  try {
    co_await subscription->run();
  } catch (const std::exception& failure) {
    if (!subscription->ended()) end(complaint_about(failure));
  }
}

void Session::send_ready_answers() {
  for (; !answers_.empty() && answers_.front().ready; answers_.pop_front()) {
    const Answer& answer = answers_.front();
    if (complained_ || (!answer.complaint && !answer.receipt)) continue;
    Frame frame = answer.complaint ? error_frame(*answer.complaint, terms_.has_value()) : Frame{"RECEIPT"};
    if (answer.receipt) frame.headers.emplace_back("receipt-id", *answer.receipt);
    wire_.write(encode(frame, version()), nullptr);
    complained_ = answer.complaint.has_value();
  }
  wire_.review();
}

}  // namespace sluice::stomp
