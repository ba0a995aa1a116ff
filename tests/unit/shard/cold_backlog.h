#pragma once

#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {

// A broker of three shards on a distant store, and ways to make and drain a backlog that is not in its cache.
class ColdBacklog : public testing::Test {
 protected:
  using ChannelOf = std::function<std::string(int number)>;
  static constexpr std::size_t default_share = 512 << 10;

  explicit ColdBacklog(std::size_t share = default_share) : world(store, 1, {.cache_bytes = 3 * share}) {
    store.distant = true;
  }

  static pb::Settings fifo_settings() {
    pb::Settings settings = plain_settings();
    settings.set_fifo(true);
    settings.set_deduplicate_by_content(true);
    return settings;
  }

  // Each text starts with its number, and ends with a full stop.
  void fill(const QueuePtr& queue, int count, const ChannelOf& channel_of = {}, std::size_t bytes = 100) {
    for (int sent = 0; sent < count;) {
      std::vector<Outgoing> batch;
      for (; sent < count && batch.size() < 10; ++sent) {
        std::string text = "#" + std::to_string(sent) + "#";
        text.resize(bytes, '.');
        batch.push_back(one_message(channel_of ? channel_of(sent) : "", text).front());
      }
      world.finish(world.broker().send(queue, std::move(batch), {}));
    }
  }

  static int number_of(const Delivery& delivery) { return std::stoi(delivery.body.text().substr(1)); }

  // Makes every body cold.
  void restart() {
    world.restart();
    store.batch_reads = store.body_reads = 0;
  }

  PollCall& begin_receive(const QueuePtr& queue, const Poll& poll = {.limit = 10}) {
    PollCall& call = calls_.emplace_back();
    world.begin(call, world.broker().receive(queue, poll, call.cancellation));
    world.loops.settle();
    return call;
  }

  void let_reads_go() {
    world.readers.held = false;
    world.loops.settle();
  }

  // Receives and deletes, and notes whether the receive had to wait for the store.
  std::vector<Delivery> take(const QueuePtr& queue, const Poll& poll = {.limit = 10}) {
    world.readers.held = true;
    PollCall& call = begin_receive(queue, poll);
    waits += call.ended() ? 0 : 1;
    let_reads_go();
    memory_peak = std::max(memory_peak, cache_memory());
    std::vector<Delivery> deliveries = call.result.value_or(std::vector<Delivery>());
    std::vector<std::string> receipts(deliveries.size());
    std::ranges::transform(deliveries, receipts.begin(), &Delivery::receipt);
    if (!receipts.empty()) world.finish(world.broker().remove(queue, receipts, pb::ANY_DELIVERY));
    return deliveries;
  }

  // Gives the numbers in the order of delivery.
  std::vector<int> drain(const QueuePtr& queue, const Poll& poll = {.limit = 10}) {
    std::vector<int> numbers;
    for (std::vector<Delivery> got; !(got = take(queue, poll)).empty();)
      std::ranges::transform(got, std::back_inserter(numbers), number_of);
    return numbers;
  }

  std::uint64_t cache_memory() { return world.broker().memory().cache.used(); }

  WatchedStore store;
  int waits = 0;
  std::uint64_t memory_peak = 0;

 private:
  std::list<PollCall> calls_;  // Before the broker, which answers them when it stops.

 protected:
  SimulatedBroker world;
};

}  // namespace sluice
