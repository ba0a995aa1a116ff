#pragma once

#include <string>
#include <vector>

#include "base/random.h"
#include "http/client.h"
#include "simulation/site.h"
#include "simulation/topic_ledger.h"

namespace sluice {

// Publishes to a standard and a FIFO topic at random, consumes from their queues, and is their HTTP endpoint. The
// queues are often full, throttled or missing, and the endpoint often fails.
class Publishers final : public http::Client {
 public:
  Publishers(Site& site, Ledger& ledger, Tally& tally, std::uint64_t seed)
      : site_(site), main_ledger_(ledger), ledger_(ledger), tally_(tally), random_(seed) {}

  // Whether it is one of their topics, subscriptions or queues.
  static bool own(const Queue& queue);

  // One caller's next call. Its calls must not overlap.
  Task<> call_one(int caller);

  // Needs a broker without faults.
  Task<> drain();

  void post(http::Post request, Done done) override;

 private:
  Task<> publish(QueuePtr topic, std::string group);
  Task<std::vector<Outcome>> try_to_publish(QueuePtr topic, std::vector<Outgoing> messages);
  Task<> consume(QueuePtr queue);
  Task<> toggle_fickle_queue();

  [[nodiscard]] Broker& broker() const { return site_.broker(); }

  Site& site_;
  Ledger& main_ledger_;
  TopicLedger ledger_;
  Tally& tally_;
  Random random_;
};

}  // namespace sluice
