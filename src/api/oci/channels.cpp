#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "api/oci/operations.h"
#include "api/oci/paging.h"

namespace sluice::oci {
namespace {

json::object describe_counts(const pb::Counts& counts) {
  return {
      {"visibleMessages", counts.ready()}, {"inFlightMessages", counts.in_flight()}, {"sizeInBytes", counts.bytes()}};
}

json::object describe_stats(const Call& call, const pb::Counts& counts, const pb::Counts& dead_counts) {
  json::object stats{{"queue", describe_counts(counts)}, {"dlq", describe_counts(dead_counts)}};
  for (const std::string_view echoed : {"channelId", "consumerGroupId"}) {
    if (const auto value = call.query(echoed)) stats[echoed] = *value;
  }
  return stats;
}

}  // namespace

Selector channel_filter(const Call& call) {
  Selector selector = parse_selector(call.query("channelFilter").value_or(""));
  if (selector.text().size() > channel_bytes_max) {
    throw invalid_parameter("channelFilter", fmt::format("must have at most {} bytes", channel_bytes_max));
  }
  return selector;
}

Task<http::Response> get_stats(Call& call) {
  const auto channel = call.query("channelId");
  const Selector selector = channel ? exact_selector(*channel) : Selector();
  const QueuePtr queue = call.address(selector).queue;
  const pb::Counts counts = co_await call.broker().count(queue, selector);
  pb::Counts dead_counts;
  if (const QueuePtr dead_letters = call.broker().catalog().dead_letter_queue_of(queue->id())) {
    dead_counts = co_await call.broker().count(dead_letters, selector);
  }
  co_return json_response(describe_stats(call, counts, dead_counts));
}

Task<http::Response> list_channels(Call& call) {
  const Selector selector = channel_filter(call);
  const QueuePtr queue = call.source(selector).queue;
  const Paging paging(call);
  // Fetch one extra, to tell whether another page follows.
  const std::vector<pb::Counts> found =
      co_await call.broker().list_channels(queue, selector, paging.after(), paging.limit() + 1);
  std::map<std::string, std::string_view> channels;
  for (const pb::Counts& counts : found) channels.emplace(counts.channel(), counts.channel());
  co_return paging.respond(channels, false, [](std::string_view channel) { return json::string(channel); });
}

}  // namespace sluice::oci
