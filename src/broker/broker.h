#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "base/task.h"
#include "broker/catalog.h"
#include "broker/messages.h"
#include "broker/refusal.h"

namespace sluice {

class Backend;

// The front ends' one way to the queues. Call it from any loop. A task ends only once all that it did or saw is
// durable, and throws Refusal when the whole call fails. Results come in the order of the entries.
class Broker {
 public:
  explicit Broker(Backend& backend) : backend_(backend) {}

  [[nodiscard]] const Catalog& catalog() const;

  // As Backend's. A request must not be judged by a catalog that is not current.
  [[nodiscard]] bool current() const;
  Task<> become_current();
  [[nodiscard]] bool ready() const;
  [[nodiscard]] bool encrypts() const;

  // Runs `edit` alone against the latest catalog, commits its steps, and waits for the shards to follow.
  // If `edit` throws, nothing changes and the task throws the same. It may run on another thread, and more than once.
  Task<> change_catalog(std::function<void(CatalogEdit&)> edit);

  Task<std::vector<Sent>> send(QueuePtr queue, std::vector<Outgoing> messages, SendOptions options);

  // A cancelled poll answers at once; one whose caller hung up takes nothing.
  Task<std::vector<Delivery>> receive(QueuePtr queue, Poll poll, Cancellation& cancellation);

  Task<std::vector<Settled>> remove(QueuePtr queue, std::vector<std::string> receipts, pb::Strictness strictness);
  Task<std::vector<Settled>> change_visibility(QueuePtr queue, std::vector<VisibilityChange> changes,
                                               pb::Strictness strictness);

  Task<> purge(QueuePtr queue, std::vector<Selector> selectors);

  // Exact, summed over the partitions.
  Task<pb::Counts> count(QueuePtr queue, Selector selector);

  // The named channels that hold a message, in byte order.
  Task<std::vector<pb::Counts>> list_channels(QueuePtr queue, Selector selector, std::string after,
                                              std::uint32_t limit);

  // The highest channels, the nameless lane among them. It visits every match, in steps between which shards serve on.
  Task<std::vector<pb::Counts>> rank_channels(QueuePtr queue, pb::RankChannels request, Cancellation& cancellation);

  // Reads one partition's messages without changing them.
  Task<Peeked> peek(QueuePtr queue, std::uint32_t partition, pb::Peek request);

  // Moves ready messages of one partition to other queues. Each outcome is OK, MESSAGE_GONE (also when no longer
  // ready) or NO_SUCH_QUEUE.
  Task<std::vector<Outcome>> redrive(QueuePtr queue, std::uint32_t partition, pb::Redrive request);

 private:
  Backend& backend_;
};

}  // namespace sluice
