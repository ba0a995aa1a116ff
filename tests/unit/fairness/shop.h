#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"

namespace sluice {

// One queue and ten long-polling workers, in simulated time. A message's text is how many milliseconds its job takes.
class Shop {
 public:
  static constexpr int worker_count = 10;

  explicit Shop(pb::Settings settings = plain_settings());
  ~Shop();

  void add_jobs(const std::string& channel, int count, Millis each = 10ms);
  void set_rule(const std::string& selector, const pb::Rule& rule);
  void start_workers(const std::string& selector = {});
  void stop_workers();

  // Runs for a while, and gives each channel's share of the time that the workers worked.
  std::map<std::string, double> shares_over(Millis duration);

  // Sends 10 ms jobs to the channel, one after another, and gives the 99th percentile of their waits for a worker.
  Millis wait_p99(const std::string& channel, int samples);

  // The time that the workers have spent between jobs, in total.
  [[nodiscard]] Millis idle() const { return idle_; }
  int jobs_started(const std::string& channel) { return static_cast<int>(waits_[channel].size()); }

  std::unique_ptr<Store> store = open_memory_store();
  SimulatedBroker world{*store};
  QueuePtr queue;

 private:
  Task<bool> work(Poll poll, Cancellation& cancellation);

  Random random_{1};
  std::list<Call<bool>> workers_;
  std::map<std::string, int> working_on_;
  std::map<std::string, std::vector<Millis>> waits_;
  Millis idle_{0};
};

}  // namespace sluice
