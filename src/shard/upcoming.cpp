#include "shard/upcoming.h"

namespace sluice {
namespace {

// The channels that wait only for a consumer to finish, as a FIFO group does after each receive.
std::vector<const Channel*> busy_channels(const Partition& partition, const Selector& selector, std::size_t steps) {
  std::vector<const Channel*> busy;
  const Partition::Channels& channels = partition.channels();
  auto entry = channels.lower_bound(selector.text());
  for (; steps > 0 && entry != channels.end() && matches(selector, entry->first); ++entry, --steps) {
    const Channel& channel = *entry->second;
    if (!channel.scheduled() && channel.totals().in_flight() > 0 && !channel.ready.empty()) busy.push_back(&channel);
  }
  return busy;
}

}  // namespace

std::vector<BodyPlace> upcoming_for_receives(const Partition& partition, const pb::Receive& like, std::size_t count) {
  const std::size_t run = partition.settings().fifo() || like.one_channel() ? like.limit() : 1;
  const std::vector<const Channel*> busy = busy_channels(partition, like.selector(), count);
  std::vector<BodyPlace> places;
  for (const Sequence sequence : partition.scheduler.forecast(like.selector(), count, run, busy)) {
    if (const Message* message = partition.find(sequence)) places.push_back(message->body);
  }
  return places;
}

std::vector<BodyPlace> upcoming_after(const Partition& partition, Sequence after, std::size_t count) {
  std::vector<BodyPlace> places;
  const Partition::Messages& messages = partition.messages();
  for (auto entry = messages.upper_bound(after); count > 0 && entry != messages.end(); ++entry, --count) {
    if (entry->second->ready()) places.push_back(entry->second->body);
  }
  return places;
}

}  // namespace sluice
