#include "api/admin/explainer.h"

#include <array>

#include <absl/strings/ascii.h>

#include "api/admin/search.h"
#include "base/text.h"
#include "base/wording.h"
#include "model/failures.h"

namespace sluice::admin {
namespace {

// In the order of pb::Wait::Reason.
constexpr std::array<std::string_view, pb::Wait::Reason_ARRAYSIZE> reason_names{
    "turn",        "delayed", "retryDelay", "inFlight",   "behind", "paused",
    "inFlightCap", "rateCap", "outranked",  "noConsumer", "spent"};

}  // namespace

Explainer::Explainer(const Call& call, QueuePtr queue)
    : call_(call),
      queue_(std::move(queue)),
      visible_(call.caller.channels(auth::inspecting, *queue_)),
      readable_(call.caller.channels(auth::receiving, *queue_)),
      now_(to_millis(Loop::current().now())) {}

Task<json::object> Explainer::describe(pb::Wait wait, std::uint32_t partition, std::string channel) {
  // It would tell a tenant that another has messages.
  if (wait.reason() == pb::Wait::OUTRANKED && !(visible_ && visible_->whole())) wait.set_reason(pb::Wait::TURN);
  // A subscription has no consumers: the server delivers.
  if (wait.reason() == pb::Wait::NO_CONSUMER && queue_->is_subscription()) wait.set_reason(pb::Wait::TURN);
  json::object entry{{"reason", reason_names.at(wait.reason())}};
  std::string clause =
      queue_->is_subscription() ? "waiting its turn to be delivered" : "waiting its turn, while consumers are polling";
  switch (wait.reason()) {
    case pb::Wait::DELAYED:
    case pb::Wait::RETRY_DELAY:
    case pb::Wait::IN_FLIGHT: clause = put_hidden(entry, wait); break;
    case pb::Wait::PAUSED:
    case pb::Wait::IN_FLIGHT_CAP:
    case pb::Wait::RATE_CAP: clause = put_rule(entry, wait, channel); break;
    case pb::Wait::NO_CONSUMER: clause = put_no_consumer(entry, wait, channel); break;
    case pb::Wait::BEHIND: clause = co_await put_blocker(entry, Place{partition, wait.behind()}); break;
    case pb::Wait::OUTRANKED:
      clause = fmt::format("waiting for others with a higher Priority than {}",
                           wait.level().empty() ? "messages without a channel" : wait.level());
      break;
    case pb::Wait::SPENT:
      clause = fmt::format("due to be dead-lettered by the next poll, after {}",
                           count_of(static_cast<std::int64_t>(wait.limit()), "receive"));
      break;
    default: break;
  }
  if (queue_->is_subscription()) clause = co_await put_failure(entry, wait.reason(), std::move(clause));
  clause.front() = absl::ascii_toupper(clause.front());
  entry.emplace("text", clause + ".");
  co_return entry;
}

std::string Explainer::id_of(const Delivery& message) const {
  if (!readable_ || !readable_->has(message.channel)) return {};
  return shown_id(call_.broker.catalog(), *queue_, message);
}

std::string Explainer::put_hidden(json::object& entry, const pb::Wait& wait) const {
  entry.emplace("until", wait.until());
  const std::string until = moment(wait.until());
  if (queue_->is_subscription())
    return wait.reason() == pb::Wait::IN_FLIGHT ? "being posted to the endpoint" : "to be tried again at " + until;
  if (wait.reason() == pb::Wait::DELAYED) return "delayed until " + until;
  if (wait.reason() == pb::Wait::RETRY_DELAY) return "in a retry delay until " + until;

  std::string clause = "in flight";
  if (wait.since() != 0) {
    entry.emplace("since", wait.since());
    clause += " since " + moment(wait.since());
  }
  std::string_view key = wait.holder();
  const std::string_view address = take_piece(key, ' ');
  const bool may_know = (readable_ && readable_->whole()) || key == call_.caller.key_id();
  if (wait.holder().empty()) {
    clause += ", with a holder that the server has forgotten";
  } else if (may_know) {
    entry.emplace("address", address);
    if (!key.empty()) entry.emplace("key", key);
    clause += key.empty() ? fmt::format(", with a client at {}", address)
                          : fmt::format(", with the key {} at {}", key, address);
  }
  return clause + ", until " + until;
}

std::string Explainer::put_rule(json::object& entry, const pb::Wait& wait, std::string_view channel) const {
  const std::string_view verb = wait.reason() == pb::Wait::PAUSED ? "paused" : "capped";
  // The caller learns only of the rules that it may list.
  if (!wait.has_rule() || !visible_ || !visible_->has_any(wait.rule()))
    return fmt::format("{} by {}", verb, wait.has_rule() ? "a rule on a branch above" : "other rules");

  const std::string rule = to_string(wait.rule());
  entry.insert({{"rule", rule}, {"level", wait.level()}});
  std::string clause = fmt::format("{} by the rule on {}", verb, rule);
  if (wait.reason() != pb::Wait::PAUSED) {
    entry.emplace("limit", wait.limit());
    const std::string_view attribute = wait.reason() == pb::Wait::RATE_CAP ? "MaxReceivesPerSecond" : "MaxInFlight";
    clause += fmt::format(", at its {} of {}", attribute, wait.limit());
  }
  if (wait.level() != channel && wait.level() != rule) clause += fmt::format(", for the whole of {}", wait.level());
  return clause;
}

std::string Explainer::put_no_consumer(json::object& entry, const pb::Wait& wait, std::string_view channel) const {
  const std::int64_t created_at = queue_->definition().created_at();
  const std::int64_t since = std::max(wait.since(), created_at);
  entry.emplace("since", since);
  const std::string_view origin = !wait.never_polled()  ? ""
                                  : since == created_at ? ", since the queue was created"
                                                        : ", since the server started";
  return fmt::format("no consumer has polled{} for {}{}", channel.empty() ? "" : " this channel",
                     brief_duration(now_ - since), origin);
}

// Adds why the subscription's last attempt failed, where that may be what holds this message up.
Task<std::string> Explainer::put_failure(json::object& entry, pb::Wait::Reason reason, std::string clause) {
  const bool was_tried = reason == pb::Wait::DELAYED || reason == pb::Wait::RETRY_DELAY;
  if ((!was_tried && reason != pb::Wait::TURN) || !visible_ || !visible_->whole()) co_return clause;
  if (!deliveries_) {
    const SubscriptionReport report = co_await call_.broker.report_on(queue_);
    deliveries_ = report.deliveries;
  }
  const pb::Failure& last = deliveries_->last_failure();
  if (last.cause() == pb::Failure::NONE || (!was_tried && deliveries_->failing_since() == 0)) co_return clause;
  if (!was_tried) entry["reason"] = "failing";
  const FailureKind& kind = kind_of(last.cause());
  entry.emplace("cause", kind.name);
  clause += fmt::format(". The subscription's last failure: {}", kind.sentence.substr(0, kind.sentence.size() - 1));
  co_return last.detail().empty() ? clause : fmt::format("{} ({})", clause, last.detail());
}

// A dead letter's id is in its body, so the blocker has to be read.
Task<std::string> Explainer::put_blocker(json::object& entry, Place place) {
  const auto [known, is_new] = blockers_.try_emplace({place.partition, place.sequence});
  Blocker& blocker = known->second;
  if (is_new) {
    const std::optional<Delivery> message = co_await look_at(call_.broker, queue_, place);
    json::object unused;
    if (message) blocker.id = id_of(*message);
    if (message && message->hidden_until != Instant{} && !message->waits.empty())
      blocker.state = ", which is " + put_hidden(unused, message->waits.front());
  }
  if (blocker.id.empty()) co_return "behind an earlier message of its group" + blocker.state;
  entry.emplace("behind", blocker.id);
  co_return fmt::format("behind message {} of its group{}", blocker.id, blocker.state);
}

std::string Explainer::moment(std::int64_t millis) const {
  const std::string time = to_rfc3339(from_millis(millis));
  return fmt::format(fmt::runtime(millis > now_ ? "{}Z (in {})" : "{}Z ({} ago)"), time.substr(0, time.find('.')),
                     brief_duration(std::abs(millis - now_)));
}

}  // namespace sluice::admin
