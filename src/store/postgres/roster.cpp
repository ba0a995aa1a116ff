#include "store/postgres/roster.h"

#include <algorithm>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "base/text.h"
#include "crypto/primitives.h"
#include "store/postgres/schema.h"

namespace sluice::postgres {
namespace {

std::vector<NodeId> parse_node_ids(std::string_view list) {
  std::vector<NodeId> ids;
  const std::vector<std::string> texts = absl::StrSplit(std::string(list), ',', absl::SkipEmpty());
  ids.reserve(texts.size());
  for (const std::string& text : texts) ids.push_back(parse_number<NodeId>(text).value_or(0));
  return ids;
}

}  // namespace

NodeId draw_node_id() { return (secure_random_number() >> 9 << 8) | (NodeId{newest_format_level} << 1); }

FormatLevel format_level_of(NodeId id) {
  return id % 2 == 1 ? first_format_level : static_cast<FormatLevel>(id % 256 / 2);
}

const Member* ClusterView::find(NodeId id) const {
  const auto found = std::ranges::find(members, id, &Member::id);
  return found == members.end() ? nullptr : &*found;
}

std::string Roster::secret() { return std::string(database_.run("SELECT secret FROM sluice.cluster").bytes(0, 0)); }

void Roster::join(const Member& self) {
  database_.run(
      "INSERT INTO sluice.nodes (id, address, peer_address, takeover_millis) SELECT $1, $2, $3, $4 "
      "WHERE " +
          declaring_level(),
      {self.id, self.address, self.peer_address, self.takeover_after.count()});
}

bool Roster::beat(const Member& self) {
  const Rows updated = database_.run(
      "UPDATE sluice.nodes SET beats = beats + 1, seen_at = now(), wants_shards = $2 <> 0, catalog_version = $3, "
      "cut_from = string_to_array($4, ',')::bigint[] WHERE id = $1 AND " +
          declaring_level() + " RETURNING id",
      {self.id, self.wants_shards, self.catalog_version, absl::StrJoin(self.cut_from, ",")});
  return updated.size() == 1;
}

void Roster::evict(const Member& silent) {
  database_.run("DELETE FROM sluice.nodes WHERE id = $1 AND beats = $2 AND " + declaring_level(),
                {silent.id, silent.beats});
}

void Roster::leave(NodeId self) {
  database_.run("DELETE FROM sluice.nodes WHERE id = $1 AND " + declaring_level(), {self});
}

std::vector<Member> Roster::members() {
  const Rows rows = database_.run(
      "SELECT id, address, peer_address, takeover_millis, beats, wants_shards, catalog_version, "
      "array_to_string(cut_from, ','), greatest(0, extract(epoch FROM now() - seen_at) * 1000)::bigint "
      "FROM sluice.nodes ORDER BY joined_at, id");
  std::vector<Member> members;
  members.reserve(rows.size());
  for (int at = 0; at < rows.size(); ++at) {
    members.push_back({.id = rows.number(at, 0),
                       .address = std::string(rows.bytes(at, 1)),
                       .peer_address = std::string(rows.bytes(at, 2)),
                       .takeover_after = Millis(rows.number(at, 3)),
                       .beats = rows.number(at, 4),
                       .wants_shards = rows.number(at, 5) != 0,
                       .catalog_version = rows.number(at, 6),
                       .cut_from = parse_node_ids(rows.bytes(at, 7)),
                       .silent_for = Millis(rows.number(at, 8))});
  }
  return members;
}

// Reads the logs before the members, so an owner that is missing from the members has really left, not just joined.
ClusterView Roster::view() {
  constexpr std::string_view shard_prefix = "shard-";
  const Rows logs = database_.run(
      "SELECT name, node, last_frame FROM sluice.logs WHERE node <> 0 OR name = 'catalog' "
      "UNION ALL SELECT 'format level', 0, version FROM sluice.cluster");
  ClusterView view{.members = members(), .owners = std::vector<NodeId>(shards_max)};
  for (int at = 0; at < logs.size(); ++at) {
    const std::string_view name = logs.bytes(at, 0);
    if (name == "format level") {
      view.format_level = static_cast<FormatLevel>(logs.number(at, 2));
    } else if (!name.starts_with(shard_prefix)) {
      view.catalog_version = logs.number(at, 2);
    } else if (const auto shard = parse_number<ShardId>(name.substr(shard_prefix.size()));
               shard && *shard < shards_max) {
      view.owners[*shard] = view.find(logs.number(at, 1)) ? logs.number(at, 1) : 0;
    }
  }
  return view;
}

}  // namespace sluice::postgres
