#include "fairness/shop.h"

#include <algorithm>

#include "async/await.h"

namespace sluice {

Shop::Shop(pb::Settings settings) {
  settings.set_visibility_seconds(12 * 3600);
  queue = world.create("jobs", settings);
}

Shop::~Shop() { stop_workers(); }

void Shop::add_jobs(const std::string& channel, int count, Millis each) {
  std::vector<Outgoing> jobs(count, one_message(channel, std::to_string(each.count())).front());
  if (queue->settings().fifo()) {
    for (Outgoing& job : jobs) job.body.set_deduplication_id(std::to_string(random_.next()));
  }
  world.finish(world.broker().send(queue, std::move(jobs), {}));
}

void Shop::set_rule(const std::string& selector, const pb::Rule& rule) {
  world.edit([&](CatalogEdit& edit) { edit.set_rule(queue->id(), parse_selector(selector), rule); });
}

void Shop::start_workers(const std::string& selector) {
  for (int started = 0; started < worker_count; ++started) {
    Call<bool>& worker = workers_.emplace_back();
    world.begin(worker, work({.selector = parse_selector(selector), .wait = 20s}, worker.cancellation));
    world.loops.wait(1ms);
  }
}

void Shop::stop_workers() {
  for (Call<bool>& worker : workers_) {
    world.client.post([&worker] { worker.cancellation.cancel(Cancellation::Reason::stopping); });
  }
  world.loops.settle();
  for (const Call<bool>& worker : workers_) require(worker.result.has_value());
  workers_.clear();
}

std::map<std::string, double> Shop::shares_over(Millis duration) {
  std::map<std::string, double> shares;
  double worked = 0;
  for (Millis passed{0}; passed < duration; ++passed) {
    world.loops.wait(1ms);
    for (const auto& [channel, workers] : working_on_) {
      shares[channel] += workers;
      worked += workers;
    }
  }
  for (auto& [channel, share] : shares) share /= worked;
  return shares;
}

Millis Shop::wait_p99(const std::string& channel, int samples) {
  std::vector<Millis>& waits = waits_[channel];
  waits.clear();
  for (int sent = 1; sent <= samples; ++sent) {
    add_jobs(channel, 1);
    while (jobs_started(channel) < sent) world.loops.wait(1ms);
    world.loops.wait(Millis{11 + random_.below(10)});
  }
  std::sort(waits.begin(), waits.end());
  return waits[(waits.size() * 99 + 99) / 100 - 1];
}

Task<bool> Shop::work(Poll poll, Cancellation& cancellation) {
  while (!cancellation.cancelled()) {
    const Instant asked_at = world.loops.now();
    const std::vector<Delivery> got = co_await world.broker().receive(queue, poll, cancellation);
    idle_ += world.loops.now() - asked_at;
    if (got.empty()) continue;
    const Delivery& job = got.front();
    waits_[job.channel].push_back(world.loops.now() - job.sent_at);
    ++working_on_[job.channel];
    const Millis length{std::stoi(job.body.text())};
    co_await sleep_for(length, cancellation);
    if (--working_on_[job.channel] == 0) working_on_.erase(job.channel);
    std::vector<std::string> receipts{job.receipt};
    co_await world.broker().remove(queue, std::move(receipts), pb::ANY_DELIVERY);
  }
  co_return true;
}

}  // namespace sluice
