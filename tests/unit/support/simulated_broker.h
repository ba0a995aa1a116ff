#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "broker/broker.h"
#include "broker/local_backend.h"
#include "support/simulated_loops.h"

namespace sluice {

using namespace std::chrono_literals;

inline pb::Settings plain_settings() {
  pb::Settings settings;
  settings.set_visibility_seconds(30);
  settings.set_retention_seconds(4 * 24 * 3600);
  return settings;
}

inline std::vector<Outgoing> one_message(const std::string& channel, const std::string& text,
                                         std::optional<Seconds> delay = {}) {
  std::vector<Outgoing> messages(1);
  messages[0].channel = channel;
  messages[0].body.set_text(text);
  messages[0].delay = delay;
  return messages;
}

// A call that has been started, and may have ended.
template <class T>
struct Call {
  std::optional<T> result;
  std::exception_ptr error;
  Cancellation cancellation;

  [[nodiscard]] bool ended() const { return result || error; }

  [[nodiscard]] Outcome refusal() const {
    try {
      if (error) std::rethrow_exception(error);
    } catch (const Refusal& refused) {
      return refused.outcome();
    }
    return pb::OK;
  }
};

using PollCall = Call<std::vector<Delivery>>;

// A whole broker of three shards on simulated loops, with calls that block the test until they end.
class SimulatedBroker {
 public:
  explicit SimulatedBroker(Store& store, std::uint64_t seed = 1, StorageLimits limits = {})
      : loops(seed), platform_{{&loops.add(), &loops.add()}, &writers, &readers, &store, limits, seed} {
    start();
  }
  SimulatedBroker(const SimulatedBroker&) = delete;
  SimulatedBroker& operator=(const SimulatedBroker&) = delete;
  ~SimulatedBroker() { stop(); }

  void restart(Millis downtime = {}, const std::function<void()>& while_down = {}) {
    stop();
    if (while_down) while_down();
    loops.set_clock(loops.now() + downtime);
    start();
  }

  Broker& broker() { return *broker_; }
  Backend& backend() { return *node_; }
  Outreach& outreach() { return platform_.outreach; }  // A change takes effect at the next restart.

  template <class T>
  T finish(Task<T> task) {
    return loops.finish(client, std::move(task));
  }

  template <class T>
  void begin(Call<T>& call, Task<T> task) {
    SimulatedLoops::start(client, std::move(task), call.result, call.error);
  }

  QueuePtr create(const std::string& name, const pb::Settings& settings = plain_settings()) {
    pb::QueueDefinition definition;
    definition.set_name(name);
    *definition.mutable_settings() = settings;
    edit([&](CatalogEdit& steps) { steps.create_queue(definition); });
    return broker_->catalog().find(name);
  }

  // A queue with this many consumer groups besides its primary one.
  QueuePtr create_grouped(const std::string& name, int groups) {
    const QueueId id = create(name)->id();
    for (int added = 0; added <= groups; ++added) {
      edit([&](CatalogEdit& steps) {
        pb::QueueDefinition definition = steps.catalog().find(id)->definition();
        definition.set_dead_letter_deliveries(0);
        definition.add_groups()->set_queue(added == 0 ? id : steps.next_queue_id());
        steps.update_queue(definition);
      });
    }
    return broker_->catalog().find(id);
  }

  void edit(CatalogEditor steps) { finish(broker_->change_catalog(std::move(steps))); }

  Sent send(const QueuePtr& queue, const std::string& channel, const std::string& text,
            std::optional<Seconds> delay = {}) {
    return finish(broker_->send(queue, one_message(channel, text, delay), {})).at(0);
  }

  std::vector<Delivery> receive(const QueuePtr& queue, const Poll& poll = {}) {
    Cancellation unused;
    return finish(broker_->receive(queue, poll, unused));
  }

  // Starts a long poll, and lets it park.
  PollCall& park(const QueuePtr& queue, const std::string& selector = {}) {
    PollCall& call = polls_.emplace_back();
    begin(call, broker_->receive(queue, {.selector = parse_selector(selector), .wait = 20s}, call.cancellation));
    loops.settle();
    return call;
  }

  void hang_up(PollCall& call) {
    client.post([&call] { call.cancellation.cancel(Cancellation::Reason::hung_up); });
  }

  Outcome remove(const QueuePtr& queue, const std::string& receipt) {
    return finish(broker_->remove(queue, {receipt}, pb::ANY_DELIVERY)).at(0).outcome;
  }

  pb::Counts count(const QueuePtr& queue, const std::string& selector = {}) {
    return finish(broker_->count(queue, parse_selector(selector)));
  }

  SimulatedLoops loops;
  SimulatedLoops::Member& client = loops.add();
  SimulatedLoops::Member& writers = loops.add();
  SimulatedLoops::Member& readers = loops.add();

 private:
  void start() {
    platform_.seed = Random(platform_.seed).next();
    node_ = std::make_unique<LocalBackend>(platform_);
    broker_ = std::make_unique<Broker>(*node_);
    try {
      finish(node_->start(3));
    } catch (const StoreError&) {
      stop();
      throw;
    }
  }

  void stop() {
    writers.held = readers.held = false;
    finish(node_->stop());
    loops.settle();
  }

  Platform platform_;
  std::unique_ptr<LocalBackend> node_;
  std::unique_ptr<Broker> broker_;
  std::list<PollCall> polls_;
};

}  // namespace sluice
