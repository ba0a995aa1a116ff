#include "cli/cluster_command.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "cluster/status.h"

namespace sluice {
namespace {

struct StatusOptions {
  std::string store;
  bool json = false;
};

void print_status_as_json(const cluster::ClusterStatus& status) {
  boost::json::array nodes;
  for (const cluster::NodeStatus& node : status.nodes) {
    nodes.push_back(boost::json::object{{"address", node.address},
                                        {"peer_address", node.peer_address},
                                        {"state", node.state},
                                        {"silent_millis", node.silent_for.count()},
                                        {"shards", boost::json::value_from(node.shards)}});
  }
  const boost::json::object all{
      {"nodes", nodes}, {"shard_count", status.shard_count}, {"unowned", boost::json::value_from(status.unowned)}};
  fmt::print("{}\n", boost::json::serialize(all));
}

void print_status_as_table(const cluster::ClusterStatus& status) {
  std::size_t width = std::string_view("PEER ADDRESS").size();
  for (const cluster::NodeStatus& node : status.nodes) {
    width = std::max({width, node.address.size(), node.peer_address.size()});
  }
  const auto print_row = [&](auto... cells) { fmt::print("{1:{0}}  {2:{0}}  {3:7}  {4:>9}  {5}\n", width, cells...); };
  print_row("NODE", "PEER ADDRESS", "STATE", "HEARTBEAT", "SHARDS");
  for (const cluster::NodeStatus& node : status.nodes) {
    const std::string heartbeat = fmt::format("{:.1f} s ago", std::chrono::duration<double>(node.silent_for).count());
    print_row(node.address, node.peer_address, node.state, heartbeat, fmt::to_string(fmt::join(node.shards, " ")));
  }
}

void show_cluster_status(const StatusOptions& options) {
  const cluster::ClusterStatus status = cluster::read_status(options.store);
  options.json ? print_status_as_json(status) : print_status_as_table(status);
  if (status.unowned.empty()) return;
  throw std::runtime_error(fmt::format("no live node owns these shards: {}", fmt::join(status.unowned, " ")));
}

}  // namespace

void add_cluster_command(CLI::App& app) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App& status = *app.add_subcommand("cluster", "Look at a cluster")
                          ->require_subcommand(1)
                          ->add_subcommand("status", "List the nodes and their shards. Fails if a shard has no owner");
  status.add_option("--store", options->store, "The cluster's database")
      ->type_name("postgresql://…")
      ->envname("SLUICE_STORE")
      ->check(check_store)
      ->required();
  status.add_flag("--json", options->json, "Report as one line of JSON");
  status.callback([options] { show_cluster_status(*options); });
}

std::string check_store(const std::string& url) {
  const bool valid = url.starts_with("postgresql://") || url.starts_with("postgres://");
  return valid ? "" : "give a URL such as postgresql://user@host:5432/database";
}

}  // namespace sluice
