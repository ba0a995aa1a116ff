// A queue's history, summed from those that the shards keep of its partitions.

#include "shard/history.h"

#include <algorithm>
#include <map>

#include "broker/broker.h"
#include "model/counters.h"
#include "model/format_gate.h"

namespace sluice {

Task<QueueHistory> Broker::history(QueuePtr queue, Seconds span) {
  constexpr FormatLevel history_level = 2;
  require_format_level(catalog().format_level(), history_level, "A queue's history");
  QueueHistory history{.step = history_steps[span <= fine_history_span ? 0 : 1]};
  pb::History request;
  request.set_from(to_millis(Loop::current().now() - span));
  request.set_step_seconds(static_cast<std::uint32_t>(history.step.count()));

  // A sum that lacked a partition would show a drop that never was, so a point is kept only if all have it. One
  // partition is asked at a time, to bound both the memory and how long a shard is held.
  for (std::uint32_t index = 0; index < queue->partitions(); ++index) {
    pb::Command command = command_for(*queue, index);
    *command.mutable_history() = request;
    const pb::Reply reply = co_await ask_partition(backend_, *queue, std::move(command));
    const Seconds step{reply.history_step_seconds()};
    std::map<Instant, pb::Counts> sums;
    Instant at = from_millis(reply.history_from());
    for (const pb::Counts& counts : reply.counts()) {
      const auto earlier = history.points.find(at);
      if (earlier != history.points.end()) add_counts(sums[at] = earlier->second, counts);
      if (index == 0) sums[at] = counts;
      at += step;
    }
    history.points = std::move(sums);
    history.step = std::max(history.step, step);
  }
  co_return history;
}

}  // namespace sluice
