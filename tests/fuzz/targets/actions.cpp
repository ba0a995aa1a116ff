// From HTTP's bytes through either API to a broker. $Q stands for a queue's OCID, and $R for the latest receipt.

#include <boost/json/parse.hpp>

#include "api/oci/ids.h"
#include "http/request_reader.h"
#include "pieces.h"
#include "server/router.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"
#include "target.h"

using namespace sluice;

void fuzz(std::string_view input) {
  const std::unique_ptr<Store> store = open_memory_store();
  SimulatedBroker world(*store);
  const Catalog& catalog = world.broker().catalog();
  const auth::Gate gate(catalog, "000000000000", "us-east-1");
  MoveTasks move_tasks(world.broker(), world.client);
  move_tasks.resume();
  Router router(world.broker(), move_tasks, gate, {});
  const std::string ocid = oci::Ids(catalog.installation().id(), "us-east-1").format(oci::Resource::queue, 1);

  const http::ServerOptions options;
  http::RequestReader reader(options);
  std::string receipt;
  for (const std::string& piece : split_pieces(input)) {
    const std::string bytes = with_length(absl::StrReplaceAll(piece, {{"$Q", ocid}, {"$R", receipt}}));
    std::string_view rest = bytes;
    auto progress = reader.read(rest);
    if (progress == http::RequestReader::Progress::wants_continue) progress = reader.read(rest);
    if (progress == http::RequestReader::Progress::complete) {
      const http::Response response = world.finish(router.handle(reader.request()));
      require(response.status < 500);
      if (response.content_type.find("json") != std::string_view::npos)
        require(boost::json::parse(response.body).is_structured());
      for (const char* member : {R"("ReceiptHandle":")", R"("receipt":")"}) {
        receipt = text_between(response.body, member, '"', receipt);
      }
    }
    reader.reset();
  }
  world.loops.settle();
  world.finish(move_tasks.stop());
}
