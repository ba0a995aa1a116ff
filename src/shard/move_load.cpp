#include "shard/move_load.h"

#include <algorithm>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "schema/serialize.h"

namespace sluice {
namespace {

constexpr std::size_t load_messages_max = 256;
constexpr std::size_t load_bytes_max = 2 << 20;

bool overtakes_a_returned_message(const State& state, const OutgoingMove& leaving) {
  const Partition* home = state.find(leaving.partition);
  const Channel* channel = home ? home->find_channel(leaving.channel) : nullptr;
  const auto has_earlier = [&](const auto& sequences) {
    return !sequences.empty() && *sequences.begin() < leaving.sequence;
  };
  return channel && (has_earlier(channel->ready) || has_earlier(channel->hidden));
}

// A body that is damaged, or whose key is lost, goes on as it is. One that a master key could still open waits, since
// its id and origin go inside it. The second read is for master keys that were reloaded just now.
std::optional<Parcel> open_parcel(Keyring& keyring, const std::string& stored) {
  Parcel parcel;
  parcel.intact = keyring.read_body(stored, parcel.body);
  if (!parcel.intact && keyring.lacks_master_key_for(stored)) return std::nullopt;
  parcel.intact = parcel.intact || keyring.read_body(stored, parcel.body);
  return parcel;
}

// A dead letter keeps its origin and receive count. A redriven message loses both.
void pack_move(pb::Import::Entry& entry, const OutgoingMove& leaving, pb::Body& body, const SessionScope& session,
               const Catalog& catalog) {
  const QueuePtr source = catalog.find(queue_of(leaving.partition));
  entry.set_channel(leaving.channel);
  entry.set_size(leaving.message.size);

  if (leaving.move.dead_letter()) {
    if (!body.has_origin()) {
      body.mutable_origin()->set_message_id(message_id(session.shard(), leaving.sequence));
      body.mutable_origin()->set_sent_at(to_millis(leaving.message.retained_from - session.clock_lead()));
    }
    body.mutable_origin()->set_dead_lettered_at(to_millis(session.loop().now()));
    body.mutable_origin()->set_receives(leaving.message.receives_here);
    if (!body.deduplication_id().empty()) body.set_deduplicated_as(body.origin().message_id());
    if (source) body.mutable_origin()->set_queue_name(source->name());
    if (!source || !source->settings().fifo()) entry.set_retained_from(to_millis(leaving.message.retained_from));
    entry.set_receives(leaving.message.receives);
    entry.set_first_received_at(to_millis(leaving.message.first_received_at));
  } else {
    body.clear_origin();
    const QueuePtr target = catalog.find(queue_of(entry.partition()));
    if (target && !target->is_subscription()) body.clear_notification();
  }
}

// Encrypts each body with the key of its target queue, so that it stays readable after the source queue is deleted.
Task<> seal_for_targets(ShardHost& host, std::vector<pb::Import::Entry*> entries) {
  for (pb::Import::Entry* entry : entries) {
    QueuePtr target = host.catalog().find(queue_of(entry->partition()));
    if (!target) continue;
    const QueueKeyPtr key = co_await host.keyring().key_for(std::move(target));
    entry->set_body(key->seal_body(entry->body()));
  }
}

}  // namespace

MoveLoad::MoveLoad(const State& state, ShardId target, std::uint64_t after) {
  absl::flat_hash_map<std::uint64_t, std::size_t> published;  // By the body's position.
  absl::flat_hash_map<std::pair<PartitionId, std::string_view>, std::uint64_t> last_of_channel;
  std::size_t bytes = 0;
  const auto& unsettled = state.moves.outbound().at(target).unsettled;
  items_.reserve(std::min(unsettled.size(), load_messages_max));
  for (const auto& [number, leaving] : unsettled) {
    if (items_.size() == load_messages_max || bytes >= load_bytes_max) break;
    const std::uint64_t follows =
        leaving.move.delivery() ? std::exchange(last_of_channel[{leaving.partition, leaving.channel}], number) : 0;
    if (number <= after) continue;
    Item& item = items_.emplace_back(Item{leaving, places_.bodies.size(), follows});
    bytes += leaving.message.body.bytes;
    if (leaving.move.delivery()) {
      item.overtakes = overtakes_a_returned_message(state, leaving);
      item.body = published.try_emplace(leaving.message.body.position(), item.body).first->second;
    }
    if (item.body < places_.bodies.size()) continue;
    places_.reply.add_messages()->set_sequence(leaving.sequence);
    places_.bodies.push_back(leaving.message.body);
  }
}

Task<> MoveLoad::pack(pb::Import& import, const pb::Reply& read, const SessionScope& session, ShardHost& host,
                      const Outreach& outreach) const {
  DeliveryPacker packer(session.shard(), host, outreach);
  std::vector<std::optional<Parcel>> parcels(read.messages_size());
  std::vector<pb::Import::Entry*> unsealed;
  for (const Item& item : items_) {
    const OutgoingMove& leaving = item.leaving;
    const std::string& stored = read.messages(static_cast<int>(item.body)).body();
    std::optional<Parcel>& parcel = parcels[item.body];
    if (!parcel) parcel = open_parcel(host.keyring(), stored);
    if (!parcel) break;
    pb::Import::Entry& entry = *import.add_entries();
    entry.set_number(leaving.move.number());
    entry.set_partition(leaving.move.target_partition());
    if (leaving.move.delivery()) {
      entry.set_follows(item.follows);
      if (item.overtakes) entry.set_withheld(pb::Failure::OUT_OF_TURN);
      co_await packer.pack_delivery(entry, leaving, *parcel);
      continue;
    }
    if (leaving.move.failure() != pb::Failure::NONE || !is_rendered(parcel->body)) {
      co_await packer.pack_departure(entry, leaving, *parcel);
    } else {
      pack_move(entry, leaving, parcel->body, session, host.catalog());
      // A deleted queue's key expires, early if the clock leaps. No receive could ever open such a body, so it goes on
      // empty, and is removed as damaged.
      if (parcel->intact || host.catalog().find(queue_of(leaving.partition)))
        entry.set_body(parcel->intact ? serialize(parcel->body) : stored);
    }
    if (parcel->intact && !entry.body().empty() && host.keyring().enabled()) unsealed.push_back(&entry);
  }
  co_await seal_for_targets(host, std::move(unsealed));
}

}  // namespace sluice
