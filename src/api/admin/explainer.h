#pragma once

#include <map>
#include <optional>
#include <string>

#include "api/admin/call.h"

namespace sluice::admin {

// Puts the reasons why one queue's messages wait into JSON and into words, as far as the caller may know them. The
// command line and the console both show these words.
class Explainer {
 public:
  Explainer(const Call& call, QueuePtr queue);

  // `channel` is the message's, or the example's of a summary.
  Task<json::object> describe(pb::Wait wait, std::uint32_t partition, std::string channel);

  // Empty if the caller may not read the channel's messages.
  [[nodiscard]] std::string id_of(const Delivery& message) const;

 private:
  struct Blocker {
    std::string id;
    std::string state;
  };

  std::string put_hidden(json::object& entry, const pb::Wait& wait) const;
  std::string put_rule(json::object& entry, const pb::Wait& wait, std::string_view channel) const;
  std::string put_no_consumer(json::object& entry, const pb::Wait& wait, std::string_view channel) const;
  Task<std::string> put_failure(json::object& entry, pb::Wait::Reason reason, std::string clause);
  Task<std::string> put_blocker(json::object& entry, Place place);
  [[nodiscard]] std::string moment(std::int64_t millis) const;

  const Call& call_;
  QueuePtr queue_;
  std::optional<ChannelSet> visible_;
  std::optional<ChannelSet> readable_;
  std::int64_t now_;
  std::optional<pb::DeliveryStatus> deliveries_;  // Of a subscription, once asked for.
  std::map<std::pair<std::uint32_t, Sequence>, Blocker> blockers_;
};

}  // namespace sluice::admin
