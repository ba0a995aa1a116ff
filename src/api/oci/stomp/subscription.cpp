#include "api/oci/stomp/subscription.h"

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/oci/fields.h"
#include "api/oci/stomp/destination.h"
#include "api/oci/stomp/limits.h"
#include "async/await.h"
#include "base/text.h"
#include "base/transit_shares.h"

namespace sluice::stomp {
namespace {

constexpr Seconds poll_wait{oci::timeout_range.max};
constexpr std::uint64_t unacknowledged_entry_bytes = 176;

std::optional<std::uint32_t> number_header(const Frame& frame, std::string_view name, oci::Range range) {
  const auto text = frame.header(name);
  if (!text) return std::nullopt;
  return oci::number_within(name, parse_number<std::int64_t>(*text), range);
}

}  // namespace

Subscription::Subscription(Broker& broker, const Login& login, Wire& wire, Version version, const Frame& subscribe)
    : broker_(broker),
      login_(login),
      wire_(wire),
      version_(version),
      id_(subscribe.required_header("id")),
      visibility_seconds_(number_header(subscribe, "visibility", oci::queue_visibility_range)),
      prefetch_(number_header(subscribe, "prefetch-count", prefetch_range).value_or(default_prefetch)),
      charge_(broker.memory().connections) {
  if (subscribe.header("ack") != "client-individual") throw ProtocolError("ack must be client-individual.");
  Destination destination = read_destination(subscribe, broker.catalog());
  selector_ = parse_selector(destination.channel);
  login.caller().require(auth::receiving, *destination.address.queue, selector_);
  ocid_ = std::move(destination.ocid);
  const QueuePtr queue = oci::source_at(broker.catalog(), destination.address);
  queue_ = queue->id();
  if (selector_.text().size() > oci::channel_bytes_max) {
    throw ProtocolError(fmt::format("The destination's channel must have at most {} bytes.", oci::channel_bytes_max));
  }
  const std::uint64_t bytes = Broker::parked_poll_bytes(*queue) + id_.size() + prefetch_ * unacknowledged_entry_bytes;
  if (!charge_.try_add(bytes, transit::eighths_of(charge_.account(), transit::parked_polls)))
    throw Refusal(pb::MEMORY_FULL);
}

Task<> Subscription::run() {
  while (!ended_.cancelled()) {
    if (!broker_.current()) co_await broker_.become_current();
    if (ended_.cancelled()) break;
    const Millis until_lapse = release_lapsed();
    const QueuePtr queue = broker_.catalog().find(queue_);
    if (!queue) throw Refusal(pb::NO_SUCH_QUEUE);
    login_.caller().require(auth::receiving, *queue, selector_);
    if (unacknowledged_.size() >= prefetch_ || wire_.congested()) {
      nap_ = {};
      co_await sleep_for(until_lapse, nap_);
      continue;
    }
    try {
      co_await receive_and_deliver(queue);
    } catch (const Refusal& refusal) {
      if (refusal.outcome() != pb::MEMORY_FULL) throw;  // A subscriber can wait for room as long as it takes.
    }
  }
}

Task<> Subscription::receive_and_deliver(QueuePtr queue) {
  AnswerRoom room(broker_.memory().buffers);
  Poll poll = next_poll(*queue);
  poll.room = &room;
  std::vector<Delivery> deliveries = co_await broker_.receive(queue, std::move(poll), ended_);
  std::exception_ptr denial;
  try {
    if (login_.needed() && !broker_.current()) co_await broker_.become_current();
    login_.caller().require(auth::receiving, *queue, selector_);  // The key may have been revoked during the poll.
  } catch (const std::exception&) {
    denial = std::current_exception();
  }
  if (denial || ended()) co_await broker_.give_back(queue, std::exchange(deliveries, {}));
  if (denial) std::rethrow_exception(denial);
  for (Delivery& delivery : deliveries) deliver(queue, std::move(delivery));
}

void Subscription::end() {
  ended_.cancel(Cancellation::Reason::hung_up);
  wake();
}

void Subscription::release(std::string_view receipt) {
  const auto held = unacknowledged_.find(receipt);
  if (held == unacknowledged_.end()) return;
  unacknowledged_.erase(held);
  wake();
}

Millis Subscription::release_lapsed() {
  const Instant now = Loop::current().now();
  std::erase_if(unacknowledged_, [&](const auto& held) { return held.second <= now; });
  Millis soonest = poll_wait;
  for (const auto& [receipt, lease_end] : unacknowledged_) soonest = std::min(soonest, lease_end - now);
  return soonest;
}

Poll Subscription::next_poll(const Queue& queue) const {
  // SQS allows a visibility timeout of 0, which would redeliver the same message in an endless loop.
  const std::uint32_t seconds = visibility_seconds_.value_or(std::max(queue.settings().visibility_seconds(), 1U));
  return {.selector = selector_,
          .limit = std::min(prefetch_ - static_cast<std::uint32_t>(unacknowledged_.size()), oci::batch_entries_max),
          .bytes_max = receive_bytes_max,
          .wait = poll_wait,
          .visibility = Seconds{seconds},
          .holder = login_.caller().as_holder(),
          .wait_is_charged = true};
}

void Subscription::deliver(const QueuePtr& queue, Delivery delivery) {
  const std::string id = std::to_string(delivery.id);
  Frame message{"MESSAGE",
                {{"subscription", id_},
                 {"destination", delivery.channel.empty() ? ocid_ : fmt::format("{}/{}", ocid_, delivery.channel)},
                 {"message-id", version_ == Version::v1_2 ? id : delivery.receipt},
                 {"oci-message-id", id},
                 {"delivery-count", std::to_string(delivery.receives)},
                 {"expire-after", std::to_string(to_millis(delivery.expires_at))},
                 {"visible-after", std::to_string(to_millis(delivery.hidden_until))},
                 {"content-length", std::to_string(delivery.body.text().size())}}};
  if (version_ == Version::v1_2) message.headers.emplace_back("ack", delivery.receipt);
  message.body = std::move(*delivery.body.mutable_text());
  unacknowledged_.emplace(delivery.receipt, delivery.hidden_until);
  wire_.write(encode(message, version_), [&broker = broker_, queue, receipt = std::move(delivery.receipt)] {
    std::vector<Delivery> unsent(1);
    unsent.front().receipt = receipt;
    return broker.give_back(queue, std::move(unsent));
  });
}

}  // namespace sluice::stomp
