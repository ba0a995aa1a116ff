#include "cluster/upgrade.h"

#include <thread>

#include <fmt/ranges.h>

#include "cluster/membership/timing.h"
#include "store/postgres/postgres_roster.h"
#include "store/postgres/schema.h"

namespace sluice::cluster {
namespace {

constexpr Millis upgrade_timeout = Seconds{10};

// Waits until each of these members has sent this many more heartbeats, or has left, or has been silent for so long
// that any node would remove it. Returns the addresses of those that sent them.
std::vector<std::string> await_heartbeats(Roster& roster, std::vector<Member> awaited, std::uint64_t count) {
  std::vector<std::string> alive;
  const auto began = std::chrono::steady_clock::now();
  while (!awaited.empty()) {
    std::this_thread::sleep_for(Timing::retry);
    const auto waited = std::chrono::steady_clock::now() - began;
    const ClusterView view = roster.view();
    std::erase_if(awaited, [&](const Member& before) {
      const Member* now = view.find(before.id);
      const bool has_beaten = now && now->beats >= before.beats + count;
      if (has_beaten) alive.push_back(before.address);
      return has_beaten || !now || waited > before.takeover_after + Timing{before.takeover_after}.heartbeat();
    });
  }
  return alive;
}

}  // namespace

FormatLevel upgrade_cluster(const std::string& url) {
  postgres::Database database(url, 1, upgrade_timeout);
  const std::optional<FormatLevel> before = postgres::read_format_level(database);
  if (!before) throw StoreError("no cluster has used this database");
  if (before == newest_format_level) return *before;

  postgres::PostgresRoster roster(database);
  std::vector<Member> older = roster.view().members;
  std::erase_if(older, [](const Member& member) { return format_level_of(member.id) >= newest_format_level; });
  if (const std::vector<std::string> alive = await_heartbeats(roster, older, 1); !alive.empty()) {
    throw std::runtime_error(
        fmt::format("nothing was upgraded, since these nodes run an older release: {}. Replace them first",
                    fmt::join(alive, ", ")));
  }
  for (const Member& silent : older) roster.evict(silent);
  const bool raised = postgres::upgrade_schema(database);

  // A node's first heartbeat may have begun before the upgrade. Its second reads the new level, before it sends a
  // third.
  await_heartbeats(roster, roster.view().members, 3);
  return raised ? *before : newest_format_level;
}

}  // namespace sluice::cluster
