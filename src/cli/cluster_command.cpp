#include <memory>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/remote/terminal.h"
#include "cluster/status.h"
#include "cluster/upgrade.h"
#include "model/format_gate.h"

namespace sluice {
namespace {

struct ClusterOptions {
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
                                        {"shards", boost::json::value_from(node.shards)},
                                        {"format_level", node.format_level}});
  }
  const boost::json::object all{{"nodes", nodes},
                                {"shard_count", status.shard_count},
                                {"unowned", boost::json::value_from(status.unowned)},
                                {"format_level", status.format_level}};
  fmt::print("{}\n", boost::json::serialize(all));
}

void print_status_as_table(const cluster::ClusterStatus& status) {
  remote::Table table({"NODE", "PEER ADDRESS", "STATE", ">HEARTBEAT", "SHARDS"});
  for (const cluster::NodeStatus& node : status.nodes) {
    const std::string heartbeat = fmt::format("{:.1f} s ago", std::chrono::duration<double>(node.silent_for).count());
    table.add({node.address, node.peer_address, std::string(node.state), heartbeat,
               fmt::to_string(fmt::join(node.shards, " "))});
  }
  table.print();
  for (const cluster::NodeStatus& node : status.nodes) {
    if (node.format_level < newest_format_level) fmt::print(stderr, "Node {} runs an older release\n", node.address);
  }
  if (status.format_level < newest_format_level)
    fmt::print(stderr, "The cluster is at format level {}{}\n", status.format_level, upgrade_advice);
}

void show_cluster_status(const ClusterOptions& options) {
  const cluster::ClusterStatus status = cluster::read_status(options.store);
  options.json ? print_status_as_json(status) : print_status_as_table(status);
  if (status.unowned.empty()) return;
  throw std::runtime_error(fmt::format("no live node owns these shards: {}", fmt::join(status.unowned, " ")));
}

void upgrade(const ClusterOptions& options) {
  const FormatLevel before = cluster::upgrade_cluster(options.store);
  if (before == newest_format_level) return fmt::print("The cluster is already at format level {}\n", before);
  fmt::print("Upgraded the cluster from format level {} to {}\n", before, newest_format_level);
}

}  // namespace

void add_cluster_command(CLI::App& app) {
  const auto options = std::make_shared<ClusterOptions>();
  CLI::App& cluster = *app.add_subcommand("cluster", "Look at a cluster, or upgrade it")->require_subcommand(1);
  const auto add = [&](const char* name, const char* purpose) {
    CLI::App* command = cluster.add_subcommand(name, purpose);
    command->add_option("--store", options->store, "The cluster's database")
        ->type_name("postgresql://…")
        ->envname("SLUICE_STORE")
        ->check(check_store)
        ->required();
    return command;
  };
  CLI::App& status = *add("status", "List the nodes and their shards. Fails if a shard has no owner");
  status.add_flag("--json", options->json, "Report as one line of JSON");
  status.callback([options] { show_cluster_status(*options); });
  add("upgrade", "Raise the cluster to the newest format level, for good. Every node must run this release")
      ->callback([options] { upgrade(*options); });
}

std::string check_store(const std::string& url) {
  const bool valid = url.starts_with("postgresql://") || url.starts_with("postgres://");
  return valid ? "" : "give a URL such as postgresql://user@host:5432/database";
}

}  // namespace sluice
