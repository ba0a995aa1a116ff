// A STOMP session over a broker. $Q stands for a queue's OCID, and $R for the first receipt.

#include "api/oci/ids.h"
#include "api/oci/stomp/session.h"
#include "pieces.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"
#include "target.h"

using namespace sluice;

namespace {

struct Client final : stomp::Wire {
  Client(Broker& broker, const auth::Gate& gate) : session(broker, gate, {}, *this) {}

  void write(std::string_view bytes, net::Undo) override { heard += bytes; }
  [[nodiscard]] bool congested() const override { return heard.size() > 64 << 10; }
  void review() override {}

  stomp::Session session;
  std::string heard;
};

void fuzz_stomp(std::string_view input) {
  const std::unique_ptr<Store> store = open_memory_store();
  SimulatedBroker world(*store);
  pb::Settings settings = plain_settings();
  settings.set_message_bytes_max(1024);
  const Catalog& catalog = world.broker().catalog();
  const QueueId queue = world.create("jobs", settings)->id();
  const std::string ocid = oci::Ids(catalog.installation().id(), "us-east-1").format(oci::Resource::queue, queue);
  const auth::Gate gate(catalog, "000000000000", "us-east-1");
  const auto client = std::make_shared<Client>(world.broker(), gate);

  for (const std::string& piece : split_pieces(input)) {
    const std::string receipt = text_between(client->heard, "\nack:", '\n', "");
    world.client.post([&client, bytes = absl::StrReplaceAll(piece, {{"$Q", ocid}, {"$R", receipt}})] {
      std::string_view rest = bytes;
      client->session.read(rest);
    });
    world.loops.wait(Seconds{1});
  }
  world.client.post([&client] { client->session.end(); });
  world.loops.settle();
  require(client->session.finished() && client.use_count() == 1);
  require(client->heard.find("\nmessage:The server failed") == std::string::npos);
}

const FuzzTarget stomp_target("stomp", fuzz_stomp);

}  // namespace
