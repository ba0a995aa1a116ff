#pragma once

#include <functional>
#include <string>
#include <vector>

#include "async/cancellation.h"
#include "async/task.h"
#include "broker/backend.h"
#include "broker/deed_recorder.h"
#include "broker/messages.h"
#include "model/channel_set.h"
#include "model/refusal.h"
#include "model/waits.h"

namespace sluice {

// Release 1 knows no search or explanation, and would move a whole queue for a redrive of some channels.
constexpr FormatLevel on_call_level = 2;

// Narrows a peek to the channels of a selector.
void select_channels(pb::Peek& peek, const Selector& selector);

// The front ends' only interface to the queues. Call it from any loop. A task completes only once all that it wrote or
// read is durable, and throws Refusal when the whole call fails. Results come in the order of the entries.
class Broker {
 public:
  explicit Broker(Backend& backend) : backend_(backend), deeds_(backend) {}

  [[nodiscard]] const Catalog& catalog() const { return backend_.catalog(); }
  [[nodiscard]] MemoryBudget& memory() const { return backend_.memory(); }

  // See Backend. Do not check a request against the catalog unless it is current.
  [[nodiscard]] bool current() const { return backend_.current(); }
  Task<> become_current() { return backend_.become_current(); }
  [[nodiscard]] bool ready() const { return backend_.ready(); }
  [[nodiscard]] const Keyring& keyring() const { return backend_.keyring(); }
  [[nodiscard]] bool encrypts() const { return backend_.keyring().enabled(); }

  // Runs `edit` exclusively against the latest catalog, commits its steps, and waits for the shards to apply them. If
  // `edit` throws, nothing changes and the task rethrows. `edit` may run on another thread, and more than once.
  Task<> change_catalog(CatalogEditor edit) { return backend_.change_catalog(std::move(edit)); }

  // See DeedRecorder.
  Task<> record_deed(pb::AuditEntry deed) { return deeds_.record(std::move(deed)); }

  Task<std::vector<Sent>> send(QueuePtr queue, std::vector<Outgoing> messages, SendOptions options);

  // Stores each message for the confirmed subscriptions that it matches, in one commit. The caller fills in the
  // notification's topic_arn, base_url, subject and variants. Throws THROTTLED, and stores nothing, while deliveries to
  // a queue that is taking them are as far behind as its subscription's backlog allows.
  Task<std::vector<Published>> publish(QueuePtr topic, std::vector<Outgoing> messages);

  // Has the subscription's endpoint called with this, whatever its state. The caller fills in the text, and the
  // notification's type, topic_arn, base_url and token.
  Task<> send_confirmation(QueuePtr subscription, pb::Body body);

  // What to keep as the password of one of this topic's subscriptions.
  Task<std::string> seal_password(QueuePtr topic, std::string password);

  Task<SubscriptionReport> report_on(QueuePtr subscription);

  // Call it before deleting subscriptions. It waits up to two seconds for the deliveries that are going well to end.
  Task<> let_deliveries_end(std::vector<QueuePtr> subscriptions);

  // A cancelled poll answers at once. If the client has disconnected, no message stays leased. It returns only what
  // fits in the buffers, and throws MEMORY_FULL if no message has fitted for ten seconds, or if there is no memory to
  // park it and it finds nothing at once.
  Task<std::vector<Delivery>> receive(QueuePtr queue, Poll poll, Cancellation& cancellation);

  // Undoes deliveries that certainly reached nobody: their leases, receive counts, traffic counters and rate spend.
  // Call it at most once for each. It skips one whose message has since been received, rescheduled or moved. It reads
  // only their receipts, and throws no Refusal: if the shard cannot be reached, the leases lapse.
  Task<> give_back(QueuePtr queue, std::vector<Delivery> deliveries);

  // What a poll of this queue costs while it waits.
  static std::uint64_t parked_poll_bytes(const Queue& queue);

  // These act only on messages of `channels`.
  Task<std::vector<Settled>> remove(QueuePtr queue, std::vector<std::string> receipts, pb::Strictness strictness,
                                    ChannelSet channels = {});
  Task<std::vector<Settled>> change_visibility(QueuePtr queue, std::vector<VisibilityChange> changes,
                                               pb::Strictness strictness, ChannelSet channels = {});

  // Awaits `visit` on all visible queues in name order, a few at a time, and lets the loop and the shards do other work
  // in between. Throws Refusal once cancelled.
  Task<> walk_queues(std::function<Task<>(const std::vector<QueuePtr>&)> visit, Cancellation& cancellation) const;

  // Says what each selector held.
  Task<std::vector<Purged>> purge(QueuePtr queue, std::vector<Selector> selectors);

  // Summed over the partitions. A prefix is counted 2,000 channels at a time, each part exact at its own moment.
  // With `never_falls`, no total is lower than at the last such call, since Prometheus takes a fall for a restart.
  Task<pb::Counts> count(QueuePtr queue, Selector selector, bool never_falls = false);

  // Its counts over the last `span`, or as much of that as all its shards have been running where they are now. Throws
  // InvalidInput in a cluster whose format level is too low.
  Task<QueueHistory> history(QueuePtr queue, Seconds span);

  // The messages that a retention of `age` would delete, counted in short steps. Needs format level 2.
  Task<std::uint64_t> count_older(QueuePtr queue, Seconds age, Cancellation& cancellation);

  // The named channels that hold a message, in byte order.
  Task<std::vector<pb::Counts>> list_channels(QueuePtr queue, Selector selector, std::string after,
                                              std::uint32_t limit);

  // The top channels, including the unnamed one, once. It visits every match, in short steps so that shards keep
  // serving.
  Task<std::vector<pb::Counts>> rank_channels(QueuePtr queue, pb::RankChannels request, Cancellation& cancellation);

  // Reads one partition's messages without changing them. With `room`, it reads only what fits, as receive does.
  Task<Peeked> peek(QueuePtr queue, std::uint32_t partition, pb::Peek request, AnswerRoom* room = nullptr);

  // Moves ready messages of one partition to other queues. Each outcome is OK, MESSAGE_GONE (also when no longer
  // ready) or NO_SUCH_QUEUE.
  Task<std::vector<Outcome>> redrive(QueuePtr queue, std::uint32_t partition, pb::Redrive request);

  // Why the ready messages of these channels wait, with the most messages first. It visits every match, in short steps.
  Task<Waits> explain(QueuePtr queue, Selector selector, Cancellation& cancellation);

  // These act on one message, in any state. Removing returns whether it was there. Releasing returns nothing if it was
  // not, and otherwise whether it had a lease or a delay to end.
  Task<bool> remove_message(QueuePtr queue, Place place);
  Task<std::optional<bool>> release_message(QueuePtr queue, Place place);
  Task<Redriven> redrive_message(QueuePtr queue, Place place, std::string destination);

  // Ends every lease and delay in these channels, in short steps. Returns how many it ended.
  Task<std::uint64_t> release_channels(QueuePtr queue, Selector selector);

 private:
  // Since a poll of the whole queue last asked any of its partitions. Nothing if none has, or there is only one.
  Task<std::optional<Millis>> time_unpolled(QueuePtr queue);

  Backend& backend_;
  DeedRecorder deeds_;
};

}  // namespace sluice
