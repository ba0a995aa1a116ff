#pragma once

#include <memory>
#include <string>

#include <boost/json/parse.hpp>

#include "api/oci/ids.h"
#include "http/request_reader.h"
#include "pieces.h"
#include "server/router.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"

namespace sluice {

// A server without its sockets. In a request, $Q stands for the first queue's OCID.
class RoutedBroker {
 public:
  RoutedBroker() { move_tasks_.resume(); }
  RoutedBroker(const RoutedBroker&) = delete;
  RoutedBroker& operator=(const RoutedBroker&) = delete;
  ~RoutedBroker() {
    world_.loops.settle();
    world_.finish(move_tasks_.stop());
  }

  // Returns the answer's body, or nothing if the bytes are not a whole request. No request may fail the server.
  std::string ask(const std::string& request) {
    const std::string bytes = with_length(absl::StrReplaceAll(request, {{"$Q", ocid_}}));
    std::string_view rest = bytes;
    reader_.reset();
    auto progress = reader_.read(rest);
    if (progress == http::RequestReader::Progress::wants_continue) progress = reader_.read(rest);
    if (progress != http::RequestReader::Progress::complete) return {};
    const http::Response response = world_.finish(router_.handle(reader_.request()));
    require(response.status < 500);
    if (response.content_type.find("json") != std::string_view::npos)
      require(boost::json::parse(response.body).is_structured());
    return response.body;
  }

 private:
  const std::unique_ptr<Store> store_ = open_memory_store();
  SimulatedBroker world_{*store_};
  const Catalog& catalog_ = world_.broker().catalog();
  const auth::Gate gate_{catalog_, "000000000000", "us-east-1"};
  MoveTasks move_tasks_{world_.broker(), world_.client};
  Router router_{world_.broker(), move_tasks_, gate_, {}};
  const std::string ocid_ = oci::Ids(catalog_.installation().id(), "us-east-1").format(oci::Resource::queue, 1);
  const http::ServerOptions options_;
  http::RequestReader reader_{options_};
};

}  // namespace sluice
