#include "shard/courier.h"

#include <algorithm>
#include <cmath>

#include "model/refusal.h"
#include "model/topic_options.h"
#include "shard/post.h"
#include "shard/rendering.h"

namespace sluice {
namespace {

constexpr std::uint32_t line_width_max = 16;
constexpr std::size_t shard_attempts_min = 8;
constexpr Millis pause_without_messages{250};
constexpr Seconds pause_without_keys{2};

}  // namespace

struct Courier::Attempt {
  PartitionId partition = 0;
  PostReport report;
  RetryPolicy policy;
  Instant began;
  std::size_t bytes = 0;
  bool is_confirmation = false;
};

void Courier::poke() {
  for (const PartitionId id : engine_.take_postable()) wake(id);
  if ((waiting_.empty() && (waiting_silent_.empty() || crowded())) || attempts_ >= attempts_max()) return;
  if (std::exchange(will_serve_, true)) return;
  session_.loop().post([this, alive = session_.shared_from_this()] {
    will_serve_ = false;
    serve_waiting();
  });
}

void Courier::wake(PartitionId id) {
  if (!platform_.outreach.client) return;
  Line& line = lines_[id];
  if (!std::exchange(line.in_hand, true)) (line.silent ? waiting_silent_ : waiting_).push_back(id);
}

void Courier::serve_waiting() {
  while (!session_.ended() && attempts_ < attempts_max()) {
    std::deque<PartitionId>& next = waiting_silent_.empty() || crowded() ? waiting_ : waiting_silent_;
    if (next.empty()) return;
    const PartitionId id = next.front();
    next.pop_front();
    serve(id);
  }
}

// A line that gets no turn has an attempt under way, whose end wakes it again.
void Courier::serve(PartitionId id) {
  Line& line = lines_.at(id);
  const QueuePtr subscription = host_.catalog().find(queue_of(id));
  const QueuePtr topic = subscription ? host_.catalog().find(subscription->definition().parent()) : nullptr;
  const std::uint32_t width = crowded() ? 1 : line.width;
  line.in_hand = topic && line.attempts < width && engine_.has_message_to_post(id);
  if (line.in_hand) {
    DeliveryPolicy policy = subscription->options().delivery_policy.under(topic->options().delivery_policy);
    spawn(fetch(session_.shared_from_this(), subscription, std::move(policy), width - line.attempts));
  } else if (!topic && line.attempts == 0) {
    lines_.erase(id);
  }
}

std::size_t Courier::attempts_max() const {
  return std::max(platform_.outreach.posts_max / host_.catalog().shard_count(), shard_attempts_min);
}

bool Courier::crowded() const {
  const std::uint64_t bytes_max = bodies_charge_.account().limit() / 8 / host_.catalog().shard_count();
  return attempts_ >= attempts_max() / 2 || bodies_charge_.bytes() > bytes_max;
}

Task<> Courier::fetch(std::shared_ptr<SessionScope> alive, QueuePtr subscription, DeliveryPolicy policy,
                      std::uint32_t wanted) {
  const PartitionId id = partition_id(subscription->id(), 0);
  Line& line = lines_.at(id);
  const std::uint32_t per_second = policy.receives_per_second_max.value_or(INT32_MAX);
  wanted = within_throttle(line, wanted, per_second);
  if (wanted == 0) {
    co_await alive->pause(Millis{std::lround(std::ceil(1000 * (1 - line.allowance) / per_second))});
  } else {
    line.attempts += wanted;
    attempts_ += wanted;
    pb::Command command = command_for(*subscription, 0);
    command.mutable_receive()->set_limit(wanted);
    AnswerRoom room(platform_.memory->buffers);
    Pending<pb::Reply> receiving;
    submit_(std::move(command), ReplyHandler(receiving.resolver(), &room));
    pb::Reply reply = co_await receiving;
    line.allowance -= reply.messages_size();
    release(id, wanted - reply.messages_size());
    for (pb::Message& message : *reply.mutable_messages()) spawn(post(alive, subscription, policy, std::move(message)));
    if (reply.messages().empty()) co_await alive->pause(pause_without_messages);
  }
  line.in_hand = false;
  alive->run([&] { wake(id); });
}

// The allowance builds up for a tenth of a second at most, or to one message.
std::uint32_t Courier::within_throttle(Line& line, std::uint32_t wanted, std::uint32_t per_second) const {
  const Instant now = session_.loop().now();
  const std::chrono::duration<double> elapsed = now - std::exchange(line.allowed_at, now);
  line.allowance = std::min(line.allowance + elapsed.count() * per_second, std::max(per_second / 10.0, 1.0));
  return static_cast<std::uint32_t>(std::clamp<double>(line.allowance, 0, wanted));
}

Task<> Courier::post(std::shared_ptr<SessionScope> alive, QueuePtr subscription, DeliveryPolicy policy,
                     pb::Message message) {
  Attempt attempt{.partition = partition_id(subscription->id(), 0),
                  .report = {.sequence = message.sequence(), .receives = message.receives()},
                  .policy = policy.retry.value_or(RetryPolicy()),
                  .began = session_.loop().now()};
  pb::Body body;
  try {
    if (!host_.keyring().read_body(message.body(), body)) {
      if (host_.keyring().lacks_master_key_for(message.body())) throw Refusal(pb::UNAVAILABLE);
      attempt.report.sequel = PostReport::Sequel::give_up;
      attempt.report.cause = pb::Failure::DAMAGED;
      co_return end(attempt);
    }
    body = co_await render(host_, body, *subscription, message_id(session_.shard(), message.sequence()));
  } catch (const Refusal&) {
    attempt.report.sequel = PostReport::Sequel::retry;
    attempt.report.retry_after = pause_without_keys;
    co_return end(attempt);
  }
  if (alive->ended()) co_return;
  attempt.is_confirmation = body.notification().type() != pb::Notification::NOTIFICATION;
  attempt.bytes = body.text().size();
  bodies_charge_.set(bodies_charge_.bytes() + attempt.bytes);

  // The call does not keep the session alive, so that a slow endpoint cannot hold up a stop or a hand-over.
  auto done = [this, &loop = session_.loop(), session = session_.weak_from_this(), attempt](http::Posted answer) {
    loop.post([this, session, attempt = attempt, answer = std::move(answer)]() mutable {
      if (const auto still_alive = session.lock()) answered(attempt, answer);
    });
  };
  platform_.outreach.client->post(post_of(std::move(body), *subscription, policy, host_.keyring()), std::move(done));
}

void Courier::answered(Attempt& attempt, const http::Posted& answer) {
  Line& line = lines_.at(attempt.partition);
  line.silent = answer.status == 0;
  line.width = line.silent ? 1 : std::min(line.width + 1, line_width_max);
  bodies_charge_.set(bodies_charge_.bytes() - attempt.bytes);
  judge_post(attempt.report, answer, attempt.policy, attempt.is_confirmation);
  end(attempt);
}

void Courier::end(Attempt& attempt) {
  attempt.report.took = session_.loop().now() - attempt.began;
  release(attempt.partition, 1);
  session_.run([&] {
    engine_.end_post(attempt.partition, attempt.report);
    wake(attempt.partition);
  });
}

void Courier::release(PartitionId id, std::uint32_t attempts) {
  lines_.at(id).attempts -= attempts;
  attempts_ -= attempts;
}

}  // namespace sluice
