#include "cluster/status.h"

#include <algorithm>

#include "catalog/catalog_log.h"
#include "cluster/membership/placement.h"
#include "store/postgres/postgres_log.h"
#include "store/postgres/postgres_roster.h"
#include "store/postgres/schema.h"

namespace sluice::cluster {
namespace {

constexpr Millis status_timeout = Seconds{10};

bool is_silent(const Member& member) { return member.silent_for >= member.takeover_after; }

std::string_view state_of(const Member& member, const std::vector<NodeId>& eligible) {
  if (is_silent(member)) return "silent";
  if (!member.wants_shards) return "idle";
  return std::ranges::count(eligible, member.id) > 0 ? "serving" : "cut off";
}

}  // namespace

ClusterStatus status_of(const ClusterView& view) {
  ClusterStatus status{.shard_count = static_cast<std::uint32_t>(view.owners.size()),
                       .format_level = view.format_level};
  const std::vector<NodeId> eligible = eligible_members(view);
  for (const Member& member : view.members) {
    status.nodes.push_back({member.address,
                            member.peer_address,
                            state_of(member, eligible),
                            member.silent_for,
                            {},
                            format_level_of(member.id)});
  }
  for (ShardId shard = 0; shard < status.shard_count; ++shard) {
    const Member* owner = view.find(view.owners[shard]);
    if (owner) status.nodes[owner - view.members.data()].shards.push_back(shard);
    if (!owner || is_silent(*owner)) status.unowned.push_back(shard);
  }
  return status;
}

ClusterStatus read_status(const std::string& url) {
  postgres::Database database(url, 1, status_timeout);
  if (!postgres::read_format_level(database)) throw StoreError("no cluster has used this database");
  Catalog catalog;
  CatalogLog(catalog, std::make_unique<postgres::PostgresLog>(database, database, "catalog", 0), 0).catch_up();
  ClusterView view = postgres::PostgresRoster(database).view();
  view.owners.resize(catalog.shard_count());
  return status_of(view);
}

}  // namespace sluice::cluster
