// What a real client cannot bring about: a day going by, and a write that fails.

#include "api/oci/api.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <gtest/gtest.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

namespace json = boost::json;

class OciApi : public testing::Test {
 protected:
  http::Response call(std::string_view method, const std::string& path, const json::object& body = {},
                      std::vector<http::Header> headers = {}) {
    const std::string target = "/20210201" + path;
    http::Request request;
    request.method = method;
    request.target = request.path = target;
    request.headers = std::move(headers);
    request.body = json::serialize(body);
    const auth::Gate open(world.broker().catalog(), "", "");
    MoveTasks move_tasks(world.broker(), world.client);
    const api::Options options;
    const api::Context context{world.broker(), move_tasks, open, options};
    return world.finish(oci::handle(context, request));
  }

  // The text at a JSON pointer.
  static std::string field(const http::Response& response, std::string_view pointer) {
    return json::parse(response.body).at_pointer(pointer).as_string().c_str();
  }

  static std::string work_of(const http::Response& accepted) {
    for (const auto& [name, value] : accepted.headers) {
      if (name == "opc-work-request-id") return "/workRequests/" + value;
    }
    ADD_FAILURE() << accepted.body;
    return {};
  }

  std::string resource_of(const http::Response& accepted) {
    return field(call("GET", work_of(accepted)), "/resources/0/entityUri");
  }

  http::Response create_queue(std::string_view retry_token) {
    json::object details{{"displayName", "jobs"}, {"compartmentId", "tests"}};
    details["capabilities"].emplace_array().push_back(json::object{{"type", "CONSUMER_GROUPS"}});
    return call("POST", "/queues", details, {{"opc-retry-token", retry_token}});
  }

  WatchedStore store;
  SimulatedBroker world{store};
};

TEST_F(OciApi, AWorkRequestAndItsRetryTokenLastADay) {
  const std::string work = work_of(create_queue("token"));
  world.restart(24h - 1s);
  EXPECT_EQ(call("GET", work).status, 200);
  EXPECT_EQ(work_of(create_queue("token")), work);

  world.loops.wait(2s);
  EXPECT_EQ(call("GET", work).status, 404);
  EXPECT_NE(work_of(create_queue("token")), work);
}

TEST_F(OciApi, ADeletedQueueOrGroupIsReadableForADay) {
  const std::string queue = resource_of(create_queue("token"));
  const json::object details{{"displayName", "billing"}, {"queueId", field(call("GET", queue), "/id")}};
  const std::string group = resource_of(call("POST", "/consumerGroups", details));
  for (const std::string& path : {group, queue}) EXPECT_EQ(call("DELETE", path).status, 202);

  world.restart(24h - 1s);
  for (const std::string& path : {group, queue}) EXPECT_EQ(field(call("GET", path), "/lifecycleState"), "DELETED");
  world.loops.wait(2s);
  for (const std::string& path : {group, queue}) EXPECT_EQ(call("GET", path).status, 404);
}

TEST_F(OciApi, ACreateWhoseWriteFailedIsRetriedWithoutASecondQueue) {
  store.next_append = WatchedStore::Fault::frame_kept;
  const http::Response failed = create_queue("token");
  EXPECT_EQ(failed.status, 503);
  EXPECT_EQ(field(failed, "/code"), "ServiceUnavailable");

  world.loops.wait(10s);
  EXPECT_EQ(create_queue("token").status, 202);
  EXPECT_EQ(json::parse(call("GET", "/queues").body).at("items").as_array().size(), 1U);
}

TEST_F(OciApi, ABatchWhoseWriteFailedFailsWholeAndCanBeRetried) {
  const std::string messages = resource_of(create_queue("token")) + "/messages";
  world.send(world.broker().catalog().find("jobs"), "", "job");
  json::object batch;
  batch["entries"].emplace_array().push_back(
      json::object{{"receipt", field(call("GET", messages), "/messages/0/receipt")}});

  store.next_append = WatchedStore::Fault::frame_lost;
  EXPECT_EQ(call("POST", messages + "/actions/deleteMessages", batch).status, 503);

  world.loops.wait(10s);
  EXPECT_EQ(json::parse(call("POST", messages + "/actions/deleteMessages", batch).body),
            json::parse(R"({"serverFailures":0,"clientFailures":0,"entries":[{}]})"));
  EXPECT_EQ(world.count(world.broker().catalog().find("jobs")).in_flight(), 0U);
}

}  // namespace
}  // namespace sluice
