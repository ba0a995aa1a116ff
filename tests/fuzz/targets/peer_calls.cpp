// Commands from another node. Those that pass validation must neither stop a shard nor leave a log that it cannot
// replay, and the caller must accept their answers.

#include "cluster/transport/validation.h"
#include "pieces.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"
#include "target.h"

using namespace sluice;

namespace {

// One on each shard, in this order: "jobs", which dead-letters, "jobs.fifo" and "dead".
void add_queues(SimulatedBroker& world) {
  pb::Settings settings = plain_settings();
  settings.set_queue_bytes_max(1000);
  settings.mutable_dead_letter()->set_queue_name("dead");
  settings.mutable_dead_letter()->set_receives_max(1);
  const QueuePtr jobs = world.create("jobs", settings);
  for (const char* channel : {"a", "ab", ""}) world.send(jobs, channel, "text");
  settings.set_fifo(true);
  const QueuePtr fifo = world.create("jobs.fifo", settings);
  world.send(fifo, "a", "text");
  require(jobs->shard_of(0) == 0 && fifo->shard_of(0) == 1 && world.create("dead")->shard_of(0) == 2);
}

void fuzz_peer_calls(std::string_view input) {
  const std::unique_ptr<Store> store = open_memory_store();
  SimulatedBroker world(*store);
  add_queues(world);
  int unanswered = 0;
  for (const std::string& piece : split_pieces(input)) {
    pb::Command command;
    const Catalog& catalog = world.broker().catalog();
    if (!command.ParseFromString(piece) || !cluster::is_well_formed(command, catalog)) continue;
    if (command.shard() >= catalog.shard_count()) continue;  // A node hands back what is for a shard that it lacks.
    ++unanswered;
    world.client.post([&, command] {
      world.backend().submit(command, [&unanswered, command](const pb::Reply& reply) {
        require(cluster::is_answer_to(command, reply));
        --unanswered;
      });
    });
    world.loops.wait(Millis{600});
  }
  world.restart();
  require(unanswered == 0);
  for (const QueuePtr& queue : world.broker().catalog().all_queues()) world.receive(queue, {.limit = 10});
}

const FuzzTarget peer_calls_target("peer_calls", fuzz_peer_calls);

}  // namespace
