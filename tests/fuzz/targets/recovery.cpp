// Recovery of a data directory whose files the input has damaged. It may refuse to start, but must not invent a
// message.

#include <cstring>
#include <set>

#include "store/file/file_store.h"
#include "store/simulated_disk.h"
#include "support/simulated_broker.h"
#include "target.h"

using namespace sluice;

namespace {

constexpr int messages = 6;

struct Harm {
  std::uint8_t file;
  std::uint8_t bytes;  // Taken from the input that follows. None removes the file.
  std::uint8_t block;
  std::uint8_t offset;
};

std::string text_of(int message) { return "message " + std::to_string(message); }

void fill(SimulatedDisk& disk) {
  for (int run = 0; run < 2; ++run) {
    const std::unique_ptr<Store> store = open_file_store(disk, "data");
    SimulatedBroker world(*store, run + 1);
    const QueuePtr queue = run == 0 ? world.create("jobs") : world.broker().catalog().find("jobs");
    for (int message = run; message < messages; message += 2) world.send(queue, "channel", text_of(message));
    world.remove(queue, world.receive(queue).at(0).receipt);
  }
}

void harm(SimulatedDisk& disk, std::string_view input) {
  for (Harm next{}; input.size() >= sizeof next;) {
    std::memcpy(&next, input.data(), sizeof next);
    const std::string_view bytes = input.substr(sizeof next, next.bytes);
    input.remove_prefix(sizeof next + bytes.size());
    const std::string directory = next.file % 2 == 0 ? "data/catalog" : "data/shard-0";
    const std::vector<std::string> names = disk.list(directory);
    if (names.empty()) continue;
    const std::string path = directory + "/" + names[next.file / 2 % names.size()];
    if (bytes.empty()) disk.remove(path);
    if (!bytes.empty()) disk.overwrite(path, next.block % 8 * 4096 + next.offset, bytes);
  }
}

void fuzz_recovery(std::string_view input) {
  SimulatedDisk disk(1);
  fill(disk);
  harm(disk, input);
  try {
    const std::unique_ptr<Store> store = open_file_store(disk, "data");
    SimulatedBroker world(*store, 3);
    const QueuePtr queue = world.broker().catalog().find("jobs");
    std::set<std::string> sent;
    for (int message = 0; message < messages; ++message) sent.insert(text_of(message));
    for (const Delivery& delivery : queue ? world.receive(queue, {.limit = 10}) : std::vector<Delivery>()) {
      require(sent.erase(delivery.body.text()) == 1);
    }
  } catch (const StoreError& refusal) {
    require(*refusal.what() != '\0');
  }
}

const FuzzTarget recovery_target("recovery", fuzz_recovery);

}  // namespace
