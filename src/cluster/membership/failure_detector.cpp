#include "cluster/membership/failure_detector.h"

#include <fmt/format.h>

#include "telemetry/log.h"

namespace sluice::cluster {

// Silence counts from when a heartbeat was seen, which is after its sender's leases began. A slow round adds only a
// capped time, since whatever delayed it may have delayed the others' heartbeats too.
FailureDetector::Verdict FailureDetector::judge(const ClusterView& view, NodeId self) {
  const Instant now = links_.loop().now();
  const Millis passed = std::min(now - std::exchange(last_view_at_, now), 2 * timing_.heartbeat());
  std::erase_if(watches_, [&](const auto& entry) { return !view.find(entry.first); });
  Verdict verdict;
  for (const Member& member : view.members) {
    if (member.id == self) continue;
    const auto [entry, first_sight] = watches_.try_emplace(member.id, Watch{.beats = member.beats});
    Watch& watch = entry->second;
    const bool beaten = std::exchange(watch.beats, member.beats) != member.beats;
    watch.seen_alive |= beaten;
    watch.silent = beaten || first_sight ? Millis{0} : watch.silent + passed;
    const Millis left = silence_allowed(member, view.format_level) - watch.silent;
    if (left <= Millis{0}) verdict.silent.push_back(member);
    verdict.look_again_soon |= left < timing_.heartbeat();
    watch_link(member, watch, beaten);
    if (watch.cut) verdict.cut_off.push_back(member.id);
  }
  return verdict;
}

bool FailureDetector::seen_alive(NodeId member) const {
  const auto watch = watches_.find(member);
  return watch != watches_.end() && watch->second.seen_alive;
}

// A broken link proves nothing, so the member's lease to answer is still waited out. It only tells a likely death from
// a stall of the database. At level 1 the member may be of release 1, which answers for as long as it owns.
Millis FailureDetector::silence_allowed(const Member& member, FormatLevel level) const {
  if (level > first_format_level && links_.link_is_broken(member.id))
    return Timing{member.takeover_after}.quick_takeover_after();
  return member.takeover_after + timing_.heartbeat();
}

// A member is cut off, rather than dead, if its heartbeats continue well after its link has failed.
void FailureDetector::watch_link(const Member& member, Watch& watch, bool beaten) {
  if (links_.link_to(member.id)) {
    if (std::exchange(watch.cut, false)) log_info(fmt::format("Node {} can be reached again", member.address));
    watch.unreachable_since = never;
    return;
  }
  const Instant now = links_.loop().now();
  watch.unreachable_since = std::min(watch.unreachable_since, now);
  if (watch.cut || !beaten || now - watch.unreachable_since < timing_.takeover_after / 2) return;
  watch.cut = true;
  log_warning(
      fmt::format("Node {} is alive but cannot be reached at {}: {}. Check its --advertise, and that all nodes "
                  "or none use TLS",
                  member.address, member.peer_address, links_.last_failure(member.id)));
}

}  // namespace sluice::cluster
