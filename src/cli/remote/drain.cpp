// Moves one queue's messages: receive at the source, store here, and only then delete there.
//
// One batch is under way at a time, and SQS gives nothing more of a FIFO group while some of it is in flight. So
// whatever a kill or a refusal leaves leased comes back before the rest of its group.

#include <algorithm>
#include <map>
#include <set>
#include <thread>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "async/back_off.h"
#include "base/text.h"
#include "cli/remote/migration.h"
#include "cli/remote/terminal.h"
#include "cli/remote/uploader.h"
#include "crypto/primitives.h"
#include "model/characters.h"
#include "model/limits.h"

namespace sluice::remote {
namespace {

using DrainClock = std::chrono::steady_clock;

constexpr std::size_t messages_held_back_max = 1000;
constexpr int delete_attempts_max = 3;
constexpr int lapses_in_a_row_max = 3;

// How many polls in a row must be empty, while the source counts ready messages, before those are given up.
constexpr int empty_polls_max = 5;
constexpr int empty_polls_if_explained = 2;

json::array portable_attributes_of(const json::value& message) {
  json::array attributes;
  const json::value* given = message.as_object().if_contains("MessageAttributes");
  if (!given || given->is_null()) return attributes;
  for (const auto& attribute : given->as_object()) {
    const std::string type = text_at(attribute.value(), "DataType");
    const bool binary = type.starts_with("Binary");
    attributes.emplace_back(json::object{
        {"name", attribute.key()},
        {"type", type},
        {binary ? "valueBase64" : "value", text_at(attribute.value(), binary ? "BinaryValue" : "StringValue")}});
  }
  return attributes;
}

struct Leased {
  std::string id;
  std::string receipt;
  std::string group;
  std::string portable;

  explicit Leased(const json::value& message)
      : id(text_at(message, "MessageId")), receipt(text_at(message, "ReceiptHandle")) {
    const json::value system = texts_at(message, "Attributes");
    const std::string_view body = message.at("Body").as_string();
    const std::string digest = to_hex(md5(body));
    if (const std::string given = text_at(message, "MD5OfBody");
        !given.empty() && !equal_ignoring_case(given, digest)) {
      throw std::runtime_error(fmt::format("the body of message {} does not match its MD5", excerpt(id)));
    }
    group = text_at(system, "MessageGroupId");
    // With the key, a FIFO queue drops what a killed run stored but did not delete.
    const std::string identity = fmt::format("{} {} {}", id, text_at(system, "SequenceNumber"), digest);
    json::object line{{"body", body},
                      {"channel", group},
                      {"attributes", portable_attributes_of(message)},
                      {"traceHeader", text_at(system, "AWSTraceHeader")},
                      {"repeatKey", to_hex(sha256(identity))}};
    if (const std::string given = text_at(system, "MessageDeduplicationId"); is_token(given))
      line["deduplicationId"] = given;
    portable = json::serialize(line);
  }
};

class Drain {
 public:
  Drain(Source& source, Session& session, const SourceQueue& queue, DrainTerms& terms, Drained& drained)
      : source_(source), queue_(queue), terms_(terms), drained_(drained), uploader_(session, queue.name) {}

  void run() {
    bool idle = false;
    for (int empty_polls = 0; !stopped_;) {
      const bool strays_possible = DrainClock::now() < terms_.leases_end;
      // Only a long poll asks all of Amazon's servers. Sluice's counts are exact, and show what a short one missed.
      receive(idle || !source_.is_sluice() ? std::max(empty_polls, 1) : 0);
      idle = !move_batch();
      empty_polls = idle ? empty_polls + 1 : 0;
      if (!idle) continue;
      const SourceCounts left = source_.count(queue_.url);
      if (strays_possible && left.in_flight > std::ssize(held_back_)) {
        empty_polls = 0;
        continue;
      }
      const bool explained = source_.is_sluice() || (fifo() && left.in_flight != 0);
      if (left.ready == 0 || empty_polls >= (explained ? empty_polls_if_explained : empty_polls_max)) return;
    }
  }

  // Ends every lease that this run still holds.
  void give_back() {
    std::vector<std::string> receipts = receipts_in_hand();
    for (auto& [id, receipt] : held_back_) receipts.push_back(std::move(receipt));
    in_hand_.clear();
    held_back_.clear();
    change_visibility(receipts, Seconds{0});
  }

 private:
  [[nodiscard]] bool fifo() const { return is_fifo_name(queue_.name); }

  void receive(int wait_seconds) {
    const std::uint64_t lost = source_.lost_answers();
    leased_at_ = DrainClock::now();
    const json::array all(1, "All");
    const json::value answer = source_.call("ReceiveMessage", {{"QueueUrl", queue_.url},
                                                               {"MaxNumberOfMessages", batch_entries_max},
                                                               {"VisibilityTimeout", terms_.lease.count()},
                                                               {"WaitTimeSeconds", wait_seconds},
                                                               {"AttributeNames", all},
                                                               {"MessageSystemAttributeNames", all},
                                                               {"MessageAttributeNames", all}});
    if (source_.lost_answers() != lost) terms_.expect_stray_leases();
    for (const json::value& message : list_at(answer, "Messages")) in_hand_.emplace_back(message);
  }

  // Returns false if it brought nothing but what is held back already.
  bool move_batch() {
    const bool fresh = std::ranges::any_of(in_hand_, [&](const Leased& each) { return !held_back_.contains(each.id); });
    const std::int64_t moved_before = drained_.moved;
    while (!in_hand_.empty() && !stopped_) {
      std::vector<std::string> messages;
      messages.reserve(in_hand_.size());
      for (const Leased& message : in_hand_) messages.push_back(message.portable);
      const std::optional<Refused> refusal = uploader_.store(messages, [this](std::size_t stored) {
        delete_first(stored);
        keep_leases();
      });
      if (refusal) hold_back_first(*refusal);
    }
    progress_.show("Moved", drained_.moved, 0);
    return fresh || drained_.moved != moved_before;
  }

  void delete_first(std::size_t count) {
    json::array entries;
    for (std::size_t at = 0; at < count; ++at) {
      entries.emplace_back(json::object{{"Id", fmt::to_string(at)}, {"ReceiptHandle", in_hand_[at].receipt}});
      held_back_.erase(in_hand_[at].id);
      drained_.refused -= static_cast<std::int64_t>(refused_.erase(in_hand_[at].id));
    }
    drained_.moved += static_cast<std::int64_t>(count);
    in_hand_.erase(in_hand_.begin(), in_hand_.begin() + static_cast<std::ptrdiff_t>(count));
    BackOff back_off;
    for (int attempts = 1; !entries.empty(); ++attempts) {
      const json::value answer = source_.call("DeleteMessageBatch", {{"QueueUrl", queue_.url}, {"Entries", entries}});
      const json::array& failed = list_at(answer, "Failed");
      if (failed.empty()) {
        lapses_in_a_row_ = 0;
        return;
      }
      if (DrainClock::now() - leased_at_ >= terms_.lease) return expect_again(std::ssize(failed));
      if (attempts == delete_attempts_max) {
        throw std::runtime_error(fmt::format("a message is now here, but the source did not delete it: {} {}",
                                             text_at(failed.front(), "Code"), text_at(failed.front(), "Message")));
      }
      const auto deleted = [&](const json::value& entry) {
        return std::ranges::none_of(failed, [&](const json::value& each) { return each.at("Id") == entry.at("Id"); });
      };
      entries.erase(std::remove_if(entries.begin(), entries.end(), deleted), entries.end());
      std::this_thread::sleep_for(back_off.next());
    }
  }

  // A FIFO queue refuses a receipt whose lease has lapsed. The messages come again, and their keys make that harmless.
  void expect_again(std::int64_t count) {
    drained_.moved -= count;
    terms_.expect_stray_leases();
    if (++lapses_in_a_row_ < lapses_in_a_row_max) return;
    throw std::runtime_error("leases at the source keep ending before their messages are deleted; raise --visibility");
  }

  // For a batch that waits out throttling here.
  void keep_leases() {
    if (in_hand_.empty() || DrainClock::now() - leased_at_ < Millis(terms_.lease) / 3) return;
    leased_at_ = DrainClock::now();
    change_visibility(receipts_in_hand(), terms_.lease);
  }

  // The message stays leased, so that the source goes on to others. In a FIFO queue its group stays behind it.
  void hold_back_first(const Refused& refusal) {
    const Leased first = in_hand_.front();
    if (drained_.refusal.empty()) drained_.refusal = fmt::format("message {}: {}", excerpt(first.id), refusal.what());
    if (refused_.insert(first.id).second) ++drained_.refused;
    std::erase_if(in_hand_, [&](const Leased& message) {
      const bool stays = message.receipt == first.receipt || (fifo() && message.group == first.group);
      if (stays) held_back_[message.id] = message.receipt;
      return stays;
    });
    stopped_ = refusal.code() == "QueueFull" || held_back_.size() >= messages_held_back_max;
  }

  [[nodiscard]] std::vector<std::string> receipts_in_hand() const {
    std::vector<std::string> receipts;
    receipts.reserve(in_hand_.size());
    for (const Leased& message : in_hand_) receipts.push_back(message.receipt);
    return receipts;
  }

  // A failure is let pass, since a lease that ends at the wrong time loses nothing.
  void change_visibility(const std::vector<std::string>& receipts, Seconds visibility) {
    for (std::size_t at = 0; at < receipts.size();) {
      json::array entries;
      for (; at < receipts.size() && entries.size() < batch_entries_max; ++at) {
        entries.emplace_back(json::object{
            {"Id", fmt::to_string(at)}, {"ReceiptHandle", receipts[at]}, {"VisibilityTimeout", visibility.count()}});
      }
      try {
        source_.call("ChangeMessageVisibilityBatch", {{"QueueUrl", queue_.url}, {"Entries", std::move(entries)}});
      } catch (const std::runtime_error&) {
        return;
      }
    }
  }

  Source& source_;
  const SourceQueue& queue_;
  DrainTerms& terms_;
  Drained& drained_;
  Uploader uploader_;
  Progress progress_;
  std::vector<Leased> in_hand_;
  DrainClock::time_point leased_at_;
  std::map<std::string, std::string> held_back_;  // The latest receipt of each id.
  std::set<std::string> refused_;                 // The ids among those that were themselves refused.
  int lapses_in_a_row_ = 0;
  bool stopped_ = false;
};

}  // namespace

void drain_queue(Source& source, Session& session, const SourceQueue& queue, DrainTerms& terms, Drained& drained) {
  Drain drain(source, session, queue, terms, drained);
  try {
    drain.run();
  } catch (const std::exception&) {
    drain.give_back();
    throw;
  }
  drain.give_back();
  drained.left = source.count(queue.url);
}

}  // namespace sluice::remote
