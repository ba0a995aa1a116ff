#include "store/postgres/postgres_roster.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "base/text.h"
#include "store/postgres/schema.h"

namespace sluice::postgres {
namespace {

// Gives a row for each node, then one for each log and for the format level. A level 1 schema has no column `profile`.
std::string select_view(std::string_view nodes) {
  return fmt::format(R"(
SELECT 'node', id, address, beats, peer_address, takeover_millis, wants_shards, catalog_version,
       array_to_string(cut_from, ','), greatest(0, extract(epoch FROM now() - seen_at) * 1000)::bigint,
       (to_jsonb(node) ->> 'profile')::bytea, joined_at FROM {} AS node
UNION ALL SELECT 'log', node, name, last_frame, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM sluice.logs
UNION ALL SELECT 'level', 0, '', version, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM sluice.cluster
ORDER BY joined_at, id)",
                     nodes);
}

std::vector<NodeId> parse_node_ids(std::string_view list) {
  std::vector<NodeId> ids;
  const std::vector<std::string> texts = absl::StrSplit(std::string(list), ',', absl::SkipEmpty());
  ids.reserve(texts.size());
  for (const std::string& text : texts) ids.push_back(parse_number<NodeId>(text).value_or(0));
  return ids;
}

Member read_member(const Rows& rows, int at) {
  return {.id = rows.number(at, 1),
          .address = std::string(rows.bytes(at, 2)),
          .peer_address = std::string(rows.bytes(at, 4)),
          .takeover_after = Millis(rows.number(at, 5)),
          .beats = rows.number(at, 3),
          .wants_shards = rows.number(at, 6) != 0,
          .catalog_version = rows.number(at, 7),
          .cut_from = parse_node_ids(rows.bytes(at, 8)),
          .silent_for = Millis(rows.number(at, 9)),
          .profile = std::string(rows.bytes(at, 10))};
}

void add_log(ClusterView& view, std::string_view name, NodeId owner, std::uint64_t last_frame) {
  constexpr std::string_view shard_prefix = "shard-";
  if (name == "catalog") view.catalog_version = last_frame;
  if (!name.starts_with(shard_prefix)) return;
  const auto shard = parse_number<ShardId>(name.substr(shard_prefix.size()));
  if (!shard || *shard >= shards_max) return;
  view.owners[*shard] = view.find(owner) ? owner : 0;
  view.last_frames[*shard] = last_frame;
}

ClusterView read_view(const Rows& rows) {
  ClusterView view{.owners = std::vector<NodeId>(shards_max), .last_frames = std::vector<std::uint64_t>(shards_max)};
  for (int at = 0; at < rows.size(); ++at) {
    const std::string_view kind = rows.bytes(at, 0);
    if (kind == "node") view.members.push_back(read_member(rows, at));
    if (kind == "log") add_log(view, rows.bytes(at, 2), rows.number(at, 1), rows.number(at, 3));
    if (kind == "level") view.format_level = static_cast<FormatLevel>(rows.number(at, 3));
  }
  return view;
}

}  // namespace

std::string PostgresRoster::secret() {
  return std::string(database_.run("SELECT secret FROM sluice.cluster").bytes(0, 0));
}

void PostgresRoster::join(const Member& self) {
  database_.run(
      "INSERT INTO sluice.nodes (id, address, peer_address, takeover_millis) SELECT $1, $2, $3, $4 "
      "WHERE " +
          declaring_level(),
      {self.id, self.address, self.peer_address, self.takeover_after.count()});
}

void PostgresRoster::describe(const Member& self) {
  database_.run("UPDATE sluice.nodes SET profile = $2 WHERE id = $1 AND " + declaring_level(),
                {self.id, Bytes{self.profile}});
}

// A statement does not see its own update in the table, so this member's row comes from the update itself.
std::optional<ClusterView> PostgresRoster::beat(const Member& self) {
  const ClusterView view = read_view(database_.run(
      "WITH beaten AS (UPDATE sluice.nodes SET beats = beats + 1, seen_at = now(), wants_shards = $2 <> 0, "
      "catalog_version = $3, cut_from = string_to_array($4, ',')::bigint[] WHERE id = $1 AND " +
          declaring_level() + " RETURNING *)" +
          select_view("(TABLE beaten UNION ALL SELECT * FROM sluice.nodes WHERE id <> $1)"),
      {self.id, self.wants_shards, self.catalog_version, absl::StrJoin(self.cut_from, ",")}));
  return view.find(self.id) ? std::optional(view) : std::nullopt;
}

void PostgresRoster::evict(const Member& silent) {
  database_.run("DELETE FROM sluice.nodes WHERE id = $1 AND beats = $2 AND " + declaring_level(),
                {silent.id, silent.beats});
}

void PostgresRoster::leave(NodeId self) {
  database_.run("DELETE FROM sluice.nodes WHERE id = $1 AND " + declaring_level(), {self});
}

ClusterView PostgresRoster::view() { return read_view(database_.run(select_view("sluice.nodes"))); }

}  // namespace sluice::postgres
