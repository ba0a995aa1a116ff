#include "engine/commands/intake.h"

#include <algorithm>

namespace sluice {

bool Intake::channel_has_room(const pb::Send::Entry& entry) const {
  const pb::Settings& settings = partition_.settings();
  const bool shared_out = settings.has_channel_share_percent() && settings.channel_share_percent() < 100;
  if (entry.channel().empty() || (!shared_out && !partition_.has_rules())) return true;
  const double share = static_cast<double>(settings.queue_bytes_max()) * settings.channel_share_percent() / 100;

  return std::ranges::all_of(partition_.path_to(entry.channel()), [&](const Level& level) {
    const pb::Rule& rule = partition_.rule_for(level);
    const bool has_share = shared_out && !level.is_branch;
    if (!has_share && !rule.has_bytes_max()) return true;
    const Contender* holder = partition_.find_contender(level.name, level.is_branch);
    const std::uint64_t bytes = entry.size() + added_at(level).bytes + (holder ? totals_of(*holder).bytes : 0);
    return (!rule.has_bytes_max() || bytes <= rule.bytes_max()) && (!has_share || static_cast<double>(bytes) <= share);
  });
}

bool Intake::keeps_pace(const pb::Send::Entry& entry, Instant now) const {
  return !partition_.has_rules() || std::ranges::all_of(partition_.path_to(entry.channel()), [&](const Level& level) {
    const pb::Rule& rule = partition_.rule_for(level);
    return !rule.has_sends_per_second_max() ||
           partition_.send_limiter.admits({level.name, level.is_branch}, rule.sends_per_second_max(),
                                          added_at(level).messages + 1, now);
  });
}

void Intake::add(const pb::Send::Entry& entry) {
  bytes_ += entry.size();
  for (const Level& level : partition_.path_to(entry.channel())) {
    Added& added = by_level_[{level.name, level.is_branch}];
    ++added.messages;
    added.bytes += entry.size();
  }
}

Intake::Added Intake::added_at(const Level& level) const {
  const auto entry = by_level_.find({level.name, level.is_branch});
  return entry == by_level_.end() ? Added{} : entry->second;
}

void spend_send_allowance(Partition& partition, std::string_view channel, Instant now) {
  if (!partition.has_rules()) return;
  for (const Level& level : partition.path_to(channel)) {
    const pb::Rule& rule = partition.rule_for(level);
    if (rule.has_sends_per_second_max())
      partition.send_limiter.spend({level.name, level.is_branch}, rule.sends_per_second_max(), 1, now);
  }
}

}  // namespace sluice
