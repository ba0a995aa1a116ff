// A queue's figures over the last hours.

#include "shard/history.h"

#include "api/admin/operations.h"
#include "model/counters.h"

namespace sluice::admin {

Task<json::object> get_history(const Call& call) {
  using Minutes = std::chrono::minutes;
  const QueuePtr queue = resolve_queue(call);
  const Minutes span{call.number("minutes", 60, history_span / Minutes{1})};
  const QueueHistory history = co_await call.broker.history(queue, span);
  json::array samples;
  for (const auto& [at, counts] : history.points) {
    // The point before the queue's creation stays, since the first rate is counted from it.
    if (at + history.step < from_millis(queue->definition().created_at())) continue;
    json::object sample = describe_counts(counts, false);
    sample["oldestAgeMillis"] = oldest_age(counts, at).count();
    sample.emplace("at", to_millis(at));
    samples.emplace_back(std::move(sample));
  }
  json::object output{{"now", to_millis(Loop::current().now())},
                      {"stepMillis", Millis{history.step}.count()},
                      {"samples", std::move(samples)}};
  co_return output;
}

}  // namespace sluice::admin
