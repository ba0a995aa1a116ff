#include "simulation/world.h"

#include <memory>

#include "broker/local_backend.h"
#include "store/file/file_store.h"
#include "store/simulated_disk.h"
#include "support/forwarding_log.h"
#include "support/simulated_broker.h"

namespace sluice {
namespace {

constexpr int faults_per_seed = 6;
constexpr int calls_per_fault = 12;
constexpr std::uint64_t buffer_bytes_few = 64 << 10;
constexpr Millis wild_leap = 24h * 3650;

// Gives segments up before the frame that frees them is durable.
class HastyLog final : public ForwardingLog {
 public:
  using ForwardingLog::ForwardingLog;

  void append(const Frame& frame) override {
    release_before(frame.header().oldest_segment);
    ForwardingLog::append(frame);
  }
};

// Read as a database is, in batches and ahead. While reads are `flaky`, some fail.
class DistantLog final : public ForwardingLog {
 public:
  DistantLog(std::unique_ptr<Log> log, Tally& tally, Random& random, const bool& flaky)
      : ForwardingLog(std::move(log)), tally_(tally), random_(random), flaky_(flaky) {}

  [[nodiscard]] bool distant() const override { return true; }

  BodiesRead read_bodies(std::span<const BodyPlace> places) override {
    const bool fails = flaky_ && random_.below(4) == 0;
    ++tally_[fails ? "distant reads failed" : "distant reads"];
    if (fails) return BodiesRead(places.size(), "simulated loss of a connection");
    return ForwardingLog::read_bodies(places);
  }

 private:
  Tally& tally_;
  Random& random_;
  const bool& flaky_;
};

Task<> adopt_master_key(Keyring& keyring) {
  const MasterKeys masters({{"master", std::string(cipher_key_bytes, 'k')}});
  co_await keyring.adopt(masters);
}

class World final : Store, Site {
 public:
  World(std::uint64_t seed, Tally& tally, Sabotage sabotage)
      : tally_(tally),
        sabotage_(sabotage),
        random_(seed),
        loops_(random_.next()),
        disk_(random_.next()),
        clients_(*this, ledger_, tally, mishaps_, random_.next()) {
    limits_.segment_bytes_max = 16384 << random_.below(2);
    limits_.cache_bytes = random_.below(3) * (32 << 10);
    encrypts_ = one_in(2);
    distant_ = seed % 3 == 1;
    limits_.no_aio = seed % 4 == 3;
    disk_.overwrite_on(writers_, [this](WriteOutcome::Kind kind) {
      ++tally_[std::array{"overwrites durable", "overwrites declined", "overwrites failed"}.at(kind)];
    });
    if (one_in(2)) {
      memory_->index.set_limit(10'000 + random_.below(30'000));
      memory_->buffers.set_limit(buffer_bytes_few);
    }
  }

  std::vector<std::string> run() {
    try {
      start();
      finish(clients_.create_queues());
      if (sabotage_ == Sabotage::no_sync) disk_.ignore_syncs();
      for (int fault = 0; fault < faults_per_seed && ledger_.violations().empty(); ++fault) suffer_one_fault();
      audit();
      if (!one_in(5) || survives_damaged_facts()) {
        finish(clients_.drain());
        audit();
        loops_.wait(5min);  // For the deduplication ids.
        if (memory_->index.used() != 0) ledger_.violate("empty queues hold memory");
      }
    } catch (const StoreError& error) {
      ledger_.violate(std::string("lost: the broker does not start: ") + error.what());
    } catch (const Refusal& refusal) {
      ledger_.violate(std::string("a sound disk answers ") + refusal.what());
    }
    stop();
    for (const auto& [name, account] : memory_->accounts()) {
      if (account->used() != 0) ledger_.violate("memory is never released: " + std::string(name));
    }
    return ledger_.violations();
  }

 private:
  Broker& broker() override { return *broker_; }
  [[nodiscard]] Millis now() const override { return loops_.now().time_since_epoch() - clock_error_; }

  std::unique_ptr<Log> open_log(std::string_view name) override {
    auto log = files_->open_log(name);
    if (sabotage_ == Sabotage::early_reuse) return std::make_unique<HastyLog>(std::move(log));
    if (distant_) return std::make_unique<DistantLog>(std::move(log), tally_, random_, flaky_reads_);
    return log;
  }

  void suffer_one_fault() {
    const std::uint64_t kind = sabotage_ == Sabotage::none ? random_.below(10) : 0;  // A power cut shows each flaw.
    if (kind < 5) {
      disk_.lose_power_after(random_.below(100));
      work([] {});
      crash();
    } else if (kind < 7) {
      work([&] {
        if (one_in(6)) disk_.fail_after(random_.below(10));
      });
      ++tally_["spells of failing writes"];
    } else if (kind < 9) {
      disk_.set_capacity(disk_.used_bytes() - random_.below(2) * 50'000 + random_.below(30'000));
      work([] {});
      if (one_in(2)) crash();
      work([] {});
      disk_.set_capacity(SIZE_MAX / 2);
    } else {
      damage_a_body();
      work([] {});
    }
    disk_.stop_failing();
    if (one_in(2)) audit();
  }

  // Meanwhile the disk stalls now and then, so that frames and reads pile up.
  template <class Meddle>
  void work(Meddle meddle) {
    Call<bool> call;
    SimulatedLoops::start(client_, SimulatedLoops::with_result(clients_.work(calls_per_fault)), call.result,
                          call.error);
    for (int turns = 0; !call.ended(); ++turns) {
      require(turns < 100'000);  // A call is never answered.
      writers_.held = one_in(4);
      readers_.held = one_in(4);
      flaky_reads_ = distant_ && one_in(4);
      meddle();
      loops_.wait(Millis(1 + random_.below(300)));
    }
    writers_.held = readers_.held = flaky_reads_ = false;
  }

  // The power, or only the process, fails. It may do so again during recovery.
  void crash() {
    for (bool again = true; again;) {
      disk_.lose_power_after(0);
      stop();
      if (one_in(5)) {
        disk_.restore_power();
        ++tally_["kills"];
      } else {
        disk_.cut_power();
        ++tally_["power cuts"];
      }
      disk_.stop_failing();
      step_clock();
      again = one_in(3);
      if (again) disk_.lose_power_after(random_.below(20));
      try {
        start();
      } catch (const StoreError&) {
        if (!disk_.powerless()) throw;
        ++tally_["cuts during recovery"];
      }
    }
  }

  void step_clock() {
    if (!one_in(4)) return;
    const bool leapt = clock_error_ > wild_leap / 2;
    const Millis step = one_in(2) ? (leapt ? -wild_leap : wild_leap) : Millis(random_.below(7'200'000)) - 1h;
    loops_.set_clock(loops_.now() + step);
    clock_error_ += step;
    ledger_.forget_leases();
    ++tally_["clock steps"];
  }

  // Damage to a log's very last frame looks like a torn write, so a later frame is written at once.
  void damage_a_body() {
    audit();
    const auto& held = ledger_.last_held();
    if (held.empty()) return;
    const Ledger::Token token = *std::next(held.begin(), static_cast<long>(random_.below(held.size())));
    ledger_.damaged(token);
    tally_["bodies damaged"] += disk_.damage(ledger_.label_of(token));
    write_to_every_shard();
  }

  // The cleaner may heal the log in time. If not, the next start must refuse it rather than serve less.
  bool survives_damaged_facts() {
    disk_.damage("client-0-0");
    write_to_every_shard();
    work([] {});
    audit();
    stop();
    try {
      start();
    } catch (const StoreDamaged&) {
      ++tally_["damaged logs refused"];
      return false;
    }
    ++tally_["damaged logs healed"];
    return true;
  }

  void write_to_every_shard() {
    const std::uint64_t limit = memory_->index.limit();
    memory_->index.set_limit(MemoryAccount::unlimited);
    finish(clients_.write_to_every_shard());
    memory_->index.set_limit(limit);
  }

  void audit() {
    loops_.wait(30s);  // For every recovery, lease and move to end.
    finish(clients_.audit());
  }

  void start() {
    files_ = open_file_store(disk_, "data");
    Platform platform{shard_loops_, &writers_, &readers_, this, limits_, random_.next(), memory_};
    platform.outreach = clients_.outreach();
    node_ = std::make_unique<LocalBackend>(std::move(platform));
    watched_ = std::make_unique<WatchedBackend>(*node_, mishaps_, sabotage_ == Sabotage::no_give_back);
    broker_ = std::make_unique<Broker>(*watched_);
    finish(node_->open());
    if (encrypts_) finish(adopt_master_key(node_->keyring()));
    finish(node_->start(3));
  }

  void stop() {
    if (node_) finish(node_->stop());
    loops_.settle();
    node_.reset();
  }

  void finish(Task<> task) { loops_.finish(client_, std::move(task)); }
  bool one_in(std::uint64_t odds) { return random_.below(odds) == 0; }

  Tally& tally_;
  Sabotage sabotage_;
  Random random_;
  SimulatedLoops loops_;
  SimulatedLoops::Member& client_ = loops_.add();
  SimulatedLoops::Member& writers_ = loops_.add();
  SimulatedLoops::Member& readers_ = loops_.add();
  std::vector<Loop*> shard_loops_{&loops_.add(), &loops_.add()};
  SimulatedDisk disk_;
  Ledger ledger_;
  WatchedBackend::Mishaps mishaps_;
  Clients clients_;
  StorageLimits limits_;
  std::shared_ptr<MemoryBudget> memory_ = std::make_shared<MemoryBudget>();
  bool encrypts_ = false;
  bool distant_ = false;
  bool flaky_reads_ = false;
  Millis clock_error_{0};

  std::unique_ptr<Store> files_;
  std::unique_ptr<LocalBackend> node_;
  std::unique_ptr<WatchedBackend> watched_;
  std::unique_ptr<Broker> broker_;
};

}  // namespace

std::vector<std::string> simulate(std::uint64_t seed, Tally& tally, Sabotage sabotage) {
  return World(seed, tally, sabotage).run();
}

}  // namespace sluice
