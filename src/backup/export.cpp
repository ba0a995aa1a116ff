#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "backup/body_batches.h"
#include "backup/image.h"
#include "base/check.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

constexpr std::string_view bodies_stage = "Reading the messages";

// Limits on a part, which a restore writes as one frame.
constexpr std::size_t part_body_bytes_full = 2 << 20;
constexpr int part_facts_full = 10'000;

struct Held {
  PartitionId partition = 0;
  Sequence sequence = 0;
  const Message* message = nullptr;
  const OutgoingMove* leaving = nullptr;
  std::uint64_t move_number = 0;  // In the export. It stays 0 if the body is damaged.
};

class Exporter {
 public:
  Exporter(Image& image, const PartSink& sink, const Progress& progress)
      : image_(image), sink_(sink), progress_(progress) {}

  Exported run() {
    for (const auto& [id, shard] : image_.shards()) bytes_ += shard.state().shared.usage.live_bytes();
    for (auto& [id, shard] : image_.shards()) export_shard(id, shard);
    add_catalog();
    sink_(part_);
    progress_(bodies_stage, bytes_read_, bytes_read_);
    result_.queues = image_.catalog().visible_queue_count();
    return std::move(result_);
  }

 private:
  void export_shard(ShardId id, ShardImage& shard) {
    if (shard.time() == Instant{}) return;  // It has no frame.
    pb::ShardPart& part = *part_.mutable_shard() = {};
    part.set_shard(id);
    part.set_time(to_millis(shard.time()));
    part.mutable_facts()->set_clock_lead(shard.clock_lead().count());
    part.mutable_counters()->set_last_sequence(shard.state().last_sequence);
    moves_.clear();
    add_messages(id, shard);
    add_fifo_ids(shard);
    add_losses(shard);
    flush();
  }

  // Returns the shard's messages, in the order of their bodies on disk.
  std::vector<Held> held_by(ShardId id, const State& state) {
    std::vector<Held> all;
    for (const auto& [old_id, partition] : state.partitions) {
      const PartitionId home = image_.home_of(old_id);
      if (home == 0) continue;
      for (const auto& [sequence, message] : partition->messages()) all.push_back({home, sequence, message.get()});
    }
    for (const auto& [target, stream] : state.moves.outbound()) {
      const auto other = image_.shards().find(target);
      for (const auto& [number, leaving] : stream.unsettled) {
        if (other != image_.shards().end() && other->second.has_taken(id, number)) continue;
        const PartitionId home = image_.home_of(leaving.partition);
        all.push_back({home == 0 ? leaving.partition : home, leaving.sequence, &leaving.message, &leaving});
      }
    }
    std::ranges::sort(all, {}, [](const Held& held) {
      return std::tuple(held.message->body.segment, held.message->body.offset, held.partition);
    });
    return all;
  }

  void add_messages(ShardId id, ShardImage& shard) {
    std::vector<Held> all = held_by(id, shard.state());
    number_moves(shard, all);
    // The copies of a message in consumer groups share one body.
    std::vector<BodyPlace> places;
    for (const Held& held : all) {
      if (places.empty() || places.back() != held.message->body) places.push_back(held.message->body);
    }
    BodyBatches bodies(shard.log(), std::move(places));
    BodyPlace place;
    bool sound = false;
    for (const Held& held : all) {
      if (std::exchange(place, held.message->body) != held.message->body) sound = add_body(held, bodies.next());
      if (held.leaving && sound != (held.move_number != 0)) {
        throw StoreError(
            fmt::format("the body of message {} reads differently each time", message_id(id, held.sequence)));
      }
      add_message(id, held, sound);
    }
  }

  // Unsettled moves are renumbered from 1 in the same order, so that a lost message leaves no gap in the numbers.
  void number_moves(ShardImage& shard, std::vector<Held>& all) {
    std::vector<Held*> leaving;
    std::vector<BodyPlace> places;
    for (Held& held : all) {
      if (!held.leaving) continue;
      leaving.push_back(&held);
      places.push_back(held.message->body);
    }
    BodyBatches bodies(shard.log(), std::move(places));
    std::vector<Held*> sound;
    for (Held* held : leaving) {
      if (!open_body(bodies.next(), held->sequence).value_or("").empty()) sound.push_back(held);
    }
    std::ranges::sort(sound, {}, [](const Held* held) { return held->leaving->move.number(); });
    for (Held* held : sound) held->move_number = ++moves_[held->leaving->move.target_shard()];
  }

  // Returns false if the body is damaged.
  bool add_body(const Held& held, std::string_view stored) {
    flush_if_full();
    bytes_read_ += held.message->body.bytes;
    progress_(bodies_stage, bytes_read_, std::max(bytes_, bytes_read_ + 1));
    const std::string_view body = open_body(stored, held.sequence).value_or("");
    if (body.empty()) return false;
    part_.mutable_shard()->add_bodies(body.data(), body.size());
    part_body_bytes_ += body.size();
    return true;
  }

  // The message refers to the body that was added last.
  void add_message(ShardId id, const Held& held, bool sound) {
    if (!sound) {
      const QueuePtr queue = image_.catalog().find(queue_of(held.partition));
      result_.left_out.push_back(fmt::format("Message {} of queue {} has a damaged body", message_id(id, held.sequence),
                                             queue ? queue->name() : "(deleted)"));
      return;
    }
    ++result_.messages;
    pb::Stored& fact = *add_fact(held.partition).mutable_stored();
    describe(fact, held.sequence, held.leaving ? held.leaving->channel : held.message->channel->name, *held.message);
    fact.set_body_offset(part_.shard().bodies_size() - 1);
    if (!held.leaving) return;
    *fact.mutable_move() = held.leaving->move;
    fact.mutable_move()->set_number(held.move_number);
  }

  void add_fifo_ids(const ShardImage& shard) {
    for (const auto& entry : shard.state().partitions) {
      const PartitionId id = entry.first;
      if (image_.home_of(id) != id) continue;
      entry.second->deduplication.for_each(shard.time(), [&](std::string_view key, const auto& remembered) {
        flush_if_full();
        pb::Deduplicating& fact = *add_fact(id).mutable_deduplicating();
        fact.set_key(key.data(), key.size());
        fact.set_until(to_millis(remembered.until));
        fact.set_sequence(remembered.value);
      });
      entry.second->attempts.for_each(shard.time(), [&](std::string_view, const auto& remembered) {
        flush_if_full();
        *add_fact(id).mutable_attempted() = remembered.value;
      });
    }
  }

  void add_losses(const ShardImage& shard) {
    for (const auto& [id, partition] : shard.state().partitions) {
      if (!partition->relay || image_.home_of(id) != id) continue;
      flush_if_full();
      *add_fact(id).mutable_losses() = partition->relay->status.losses();
    }
  }

  void add_catalog() {
    const std::string snapshot = image_.catalog().snapshot({});
    if (snapshot.size() > serialized_bytes_max) throw StoreError("the catalog is too large for a snapshot");
    require(part_.mutable_catalog()->ParseFromString(snapshot));
  }

  pb::Fact& add_fact(PartitionId partition) {
    pb::Fact& fact = *part_.mutable_shard()->mutable_facts()->add_facts();
    fact.set_partition(partition);
    return fact;
  }

  void flush_if_full() {
    if (part_body_bytes_ >= part_body_bytes_full || part_.shard().facts().facts_size() >= part_facts_full) flush();
  }

  void flush() {
    pb::ShardPart& part = *part_.mutable_shard();
    part.mutable_counters()->clear_outbound();
    for (const auto& [target, last] : moves_) {
      pb::Counters::Outbound& stream = *part.mutable_counters()->add_outbound();
      stream.set_target_shard(target);
      stream.set_last_started(last);
    }
    sink_(part_);
    part.mutable_facts()->clear_facts();
    part.clear_bodies();
    part_body_bytes_ = 0;
  }

  Image& image_;
  const PartSink& sink_;
  const Progress& progress_;
  Exported result_;
  std::uint64_t bytes_ = 0;
  std::uint64_t bytes_read_ = 0;

  pb::BackupPart part_;
  std::size_t part_body_bytes_ = 0;
  std::map<ShardId, std::uint64_t> moves_;  // By target shard, the last move number assigned.
};

}  // namespace

Exported export_image(Image& image, const PartSink& sink, const Progress& progress) {
  return Exporter(image, sink, progress).run();
}

}  // namespace sluice
