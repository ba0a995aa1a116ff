#include "shard/wait_lists.h"

namespace sluice {

WaitLists::Place WaitLists::add(const Selector& selector, std::uint64_t poll) {
  WaitLine& line = lines_[selector];
  line.exact = selector.kind() == Selector::EXACT;
  return line.waiters.insert(line.waiters.end(), {poll, ++arrivals_});
}

void WaitLists::remove(const Selector& selector, Place place) {
  WaitLine& line = lines_[selector];
  line.waiters.erase(place);
  if (line.waiters.empty()) {
    release(line);
    lines_.erase(selector);
  } else if (line.held_by) {
    // The held lines take turns.
    std::list<const WaitLine*>& held = (*line.held_by)->second;
    held.splice(held.end(), held, line.place_among_held);
  }
}

void WaitLists::hold(const Selector& selector, std::string_view branch) {
  WaitLine* line = branch.empty() && held_.empty() ? nullptr : lines_.find(selector);
  if (!line) return;
  release(*line);
  if (branch.empty()) return;
  const auto holder = held_.try_emplace(std::string(branch)).first;
  line->held_by = holder;
  line->place_among_held = holder->second.insert(holder->second.end(), line);
}

void WaitLists::release(WaitLine& line) {
  const std::optional<Held::iterator> holder = std::exchange(line.held_by, std::nullopt);
  if (!holder) return;
  (*holder)->second.erase(line.place_among_held);
  if ((*holder)->second.empty()) held_.erase(*holder);
}

std::optional<std::uint64_t> WaitLists::next_for(const Awakened& awakened, bool only_held) const {
  const WaitLine* line =
      only_held ? nullptr
                : lines_.first_match(awakened.name, [&](const WaitLine& one) { return one.covers(awakened); });
  if (const auto held = awakened.is_branch ? held_.find(awakened.name) : held_.end(); held != held_.end()) {
    const WaitLine* first = held->second.front();
    if (!line || first->waiters.front().arrival < line->waiters.front().arrival) line = first;
  }
  return line ? std::optional(line->waiters.front().poll) : std::nullopt;
}

std::vector<std::uint64_t> WaitLists::all_for(const Awakened& awakened) const {
  std::vector<std::uint64_t> polls;
  lines_.for_each_match(awakened.name, [&](const WaitLine& line) { polls.push_back(line.waiters.front().poll); });
  if (const auto held = awakened.is_branch ? held_.find(awakened.name) : held_.end(); held != held_.end()) {
    for (const WaitLine* line : held->second) polls.push_back(line->waiters.front().poll);
  }
  return polls;
}

}  // namespace sluice
