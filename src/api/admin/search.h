#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/admin/criteria.h"

namespace sluice::admin {

struct Found {
  QueuePtr queue;
  Place place;
  Delivery message;
};

// One request's part of a pass over the messages of some queues: each queue's partitions in turn, oldest first. The
// server keeps nothing between requests, so a client cancels a search by asking no further.
class Search {
 public:
  // `like` has the channels and the state, and says whether to explain. It begins at the query's `after`.
  Search(const Call& call, std::vector<QueuePtr> queues, const Criteria& criteria, pb::Peek like);

  // Looks at about a millisecond's worth of messages. Only what it returns is charged to the request's answer.
  Task<std::vector<Found>> step(std::uint32_t wanted);

  // A search by id ends at its first find, unless it is of a topic, whose subscriptions each have a copy.
  [[nodiscard]] bool ended() const { return queue_ == queues_.size(); }
  [[nodiscard]] bool short_of_room() const { return short_of_room_; }
  [[nodiscard]] std::uint64_t searched() const { return searched_; }
  [[nodiscard]] std::uint64_t unreadable() const { return unreadable_; }

  // The `after` with which a later request goes on.
  [[nodiscard]] std::string next() const;

 private:
  void read_cursor(std::string_view text);
  Task<Peeked> sift(std::uint32_t wanted);
  void advance(const Peeked& step);

  const Call& call_;
  std::vector<QueuePtr> queues_;
  const Criteria& criteria_;
  pb::Peek like_;
  std::size_t queue_ = 0;
  Place after_;
  std::uint64_t searched_ = 0;
  std::uint64_t unreadable_ = 0;
  bool short_of_room_ = false;
};

// The `after` with which a search of its queue alone meets this message first.
std::string position_of(Place place);

// Reads one message, if it is still there, and explains it.
Task<std::optional<Delivery>> look_at(Broker& broker, QueuePtr queue, Place place);

}  // namespace sluice::admin
