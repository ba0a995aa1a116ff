// Sound data of a kind that only a later format level has is never taken for damage.

#include "store/too_new.h"

#include <boost/endian/conversion.hpp>
#include <gmock/gmock.h>
#include <xxhash.h>

#include "store/log_driver.h"
#include "store/memory/memory_store.h"
#include "support/forwarding_log.h"
#include "support/simulated_broker.h"

namespace sluice {
namespace {

// While `newer` is set, the first message's body reads as if a later release had written it.
class NewerBodies final : public Store {
 public:
  bool newer = true;

  std::unique_ptr<Log> open_log(std::string_view name) override { return std::make_unique<NewerLog>(*this, name); }

 private:
  struct NewerLog final : ForwardingLog {
    NewerLog(NewerBodies& owner, std::string_view name) : ForwardingLog(owner.inner_->open_log(name)), store(owner) {}

    std::string read_body(BodyPlace place) override {
      std::string stored = ForwardingLog::read_body(place);
      if (!store.newer) return stored;
      stored[8] = 1;  // The encoding, after the checksum that covers it.
      boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(stored.data()),
                                      XXH3_64bits_withSeed(&stored[8], stored.size() - 8, 1));
      return stored;
    }

    bool read_at_once(SegmentId /*segment*/, std::uint32_t offset, std::span<char> into) override {
      return read_body({1, offset, static_cast<std::uint32_t>(into.size())}).copy(into.data(), into.size()) != 0;
    }

    NewerBodies& store;
  };

  std::unique_ptr<Store> inner_ = open_memory_store();
};

TEST(TooNew, ABodyInAnUnknownEncodingFailsTheReceiveAndIsKept) {
  NewerBodies store;
  SimulatedBroker world(store);
  const QueuePtr queue = world.create("jobs");
  world.send(queue, "", "precious");
  world.restart();
  EXPECT_THAT([&] { world.receive(queue); }, testing::ThrowsMessage<Refusal>("UNAVAILABLE"));

  store.newer = false;
  world.restart(1min);
  EXPECT_EQ(world.receive(queue).at(0).body.text(), "precious");
}

TEST(TooNew, AFactOfAnUnknownKindStopsTheStartAndIsKept) {
  const std::unique_ptr<Store> store = open_memory_store();
  const std::string facts("\x0a\x03\x9a\x06\x00", 5);  // One Fact, whose only field has the number 99.
  LogDriver driver(*store);
  driver.recover();
  driver.append(facts);
  EXPECT_THAT([&] { const SimulatedBroker world(*store); },
              testing::ThrowsMessage<StoreTooNew>(testing::EndsWith(
                  "of format level 3 or above, and needs a newer Sluice: this one reads up to level 2")));
  EXPECT_THAT(driver.recover(), testing::ElementsAre(facts));
}

}  // namespace
}  // namespace sluice
