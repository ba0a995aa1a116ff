#include "model/waits.h"

#include <algorithm>
#include <functional>

namespace sluice {

void add_to_summary(Waits& summary, const pb::Wait& more) {
  const auto is_like = [&](const pb::Wait& entry) {
    return entry.reason() == more.reason() && entry.has_rule() == more.has_rule() &&
           entry.rule().kind() == more.rule().kind() && entry.rule().text() == more.rule().text();
  };
  const auto entry = std::find_if(summary.begin(), summary.end(), is_like);
  if (entry == summary.end()) {
    const auto rules = std::count_if(summary.begin(), summary.end(), std::mem_fn(&pb::Wait::has_rule));
    if (!more.has_rule() || rules < rules_in_a_summary_max) return summary.Add()->CopyFrom(more);
    pb::Wait unnamed = more;  // The further rules share an entry that names none.
    unnamed.clear_rule();
    return add_to_summary(summary, unnamed);
  }
  const std::uint64_t messages = entry->messages() + more.messages();
  const std::uint64_t channels = entry->channels() + more.channels();
  if (more.messages_of_example() > entry->messages_of_example()) *entry = more;
  entry->set_messages(messages);
  entry->set_channels(channels);
}

}  // namespace sluice
