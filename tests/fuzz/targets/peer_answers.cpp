// Answers from another node, given in turn to each of the broker's calls. Those that pass validation must not stop it.

#include "cluster/transport/validation.h"
#include "pieces.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"
#include "target.h"

using namespace sluice;

namespace {

// Has a real catalog, and answers commands from a script.
class ScriptedShards final : public Backend {
 public:
  ScriptedShards(Backend& real, std::vector<std::string> replies) : real_(real), replies_(std::move(replies)) {}

  void rewind() { next_ = 0; }

  void submit(pb::Command command, ReplyHandler handler) override {
    pb::Reply reply;
    const bool parsed = next_ < replies_.size() && reply.ParseFromString(replies_[next_]);
    ++next_;
    if (!parsed || !cluster::is_answer_to(command, reply)) reply = reply_with(pb::UNAVAILABLE);
    Loop::current().post([handler = std::move(handler), reply]() mutable { handler(std::move(reply)); });
  }

  [[nodiscard]] const Catalog& catalog() const override { return real_.catalog(); }
  [[nodiscard]] MemoryBudget& memory() const override { return real_.memory(); }
  Keyring& keyring() override { return real_.keyring(); }
  Notary& notary() override { return real_.notary(); }
  std::uint64_t draw() override { return real_.draw(); }
  Task<> change_catalog(CatalogEditor edit) override { return real_.change_catalog(std::move(edit)); }

 private:
  Backend& real_;
  std::vector<std::string> replies_;
  std::size_t next_ = 0;
};

void fuzz_peer_answers(std::string_view input) {
  const std::unique_ptr<Store> store = open_memory_store();
  SimulatedBroker world(*store);
  pb::Settings settings = plain_settings();
  settings.set_partitions(2);
  const QueuePtr queue = world.create("jobs", settings);
  world.send(queue, "a", "text");
  const std::string receipt = world.receive(queue, {.selector = parse_selector("a")}).at(0).receipt;

  ScriptedShards shards(world.backend(), split_pieces(input));
  Broker broker(shards);
  const auto attempt = [&](auto task) {
    shards.rewind();
    try {
      world.finish(std::move(task));
    } catch (const Refusal& refusal) {
      require(*refusal.what() != '\0');
    }
  };
  Cancellation none;
  pb::RankChannels ranking;
  ranking.set_limit(2);
  pb::Redrive redrive;
  redrive.add_entries();
  attempt(broker.send(queue, one_message("a", "text"), {}));
  attempt(broker.receive(queue, {.limit = 2, .wait = Seconds{1}}, none));
  attempt(broker.remove(queue, {receipt, receipt}, pb::ANY_DELIVERY));
  attempt(broker.count(queue, {}));
  attempt(broker.count_older(queue, Seconds{60}, none));
  attempt(broker.list_channels(queue, {}, "", 2));
  attempt(broker.rank_channels(queue, ranking, none));
  attempt(broker.history(queue, Seconds{60}));
  attempt(broker.peek(queue, 0, {}));
  attempt(broker.redrive(queue, 0, redrive));
  world.loops.settle();
}

const FuzzTarget peer_answers_target("peer_answers", fuzz_peer_answers);

}  // namespace
