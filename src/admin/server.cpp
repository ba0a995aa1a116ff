// The routes about the server as a whole.

#include <boost/json/parse.hpp>

#include "admin/operations.h"

extern "C" const char sluice_openapi_json[];

namespace sluice::admin {

Task<json::object> get_server(const Call& call) {
  json::object server{{"version", call.server.version},
                      {"account", call.options.account},
                      {"region", call.options.region},
                      {"administrator", call.caller.is_administrator()}};
  if (call.caller.key()) server.emplace("key", call.caller.key_id());
  co_return server;
}

Task<json::object> get_description(const Call& /*call*/) { co_return json::parse(sluice_openapi_json).as_object(); }

Task<json::object> list_nodes(const Call& call) {
  call.caller.require_administrator();
  const Catalog& catalog = call.broker.catalog();
  const std::vector<QueuePtr> queues = catalog.all_queues();
  std::vector<std::uint64_t> partitions(catalog.shard_count());
  for (const QueuePtr& queue : queues) {
    for (const ShardId shard : queue->definition().shards()) ++partitions.at(shard);
  }
  const std::string_view address = call.request.local_address;
  json::array shards;
  for (ShardId shard = 0; shard < partitions.size(); ++shard) {
    shards.push_back({{"id", shard}, {"partitions", partitions[shard]}, {"node", address}});
  }
  json::array nodes;
  nodes.push_back({{"address", address}, {"state", "serving"}});
  json::object output{{"nodes", std::move(nodes)}, {"shards", std::move(shards)}};
  co_return output;
}

}  // namespace sluice::admin
