#include "simulation/topic_ledger.h"

#include <fmt/format.h>

namespace sluice {

TopicLedger::Token TopicLedger::offer(std::string group, std::set<std::string> takers) {
  offers_.push_back({std::move(group), std::move(takers)});
  return offers_.size() - 1;
}

void TopicLedger::arrived(const std::string& queue, Token token, MessageId id) {
  enter(fates_[queue].arrived, queue, token, id);
}

void TopicLedger::dead_lettered(const std::string& endpoint, Token token, MessageId id) {
  enter(fates_[endpoint].dead_lettered, endpoint, token, id);
}

void TopicLedger::posted(const std::string& url, Token token) {
  check_taker(url, token);
  fates_[url].posted.insert(token);
}

// A message that is only received again has the same id.
void TopicLedger::enter(std::map<Token, MessageId>& fate, const std::string& endpoint, Token token, MessageId id) {
  check_taker(endpoint, token);
  if (fate.try_emplace(token, id).first->second != id)
    ledger_.violate(fmt::format("doubled: notification {} for {}", token, endpoint));
}

void TopicLedger::check_taker(const std::string& endpoint, Token token) {
  if (!offers_.at(token).takers.contains(endpoint))
    ledger_.violate(fmt::format("notification {} does not match {}", token, endpoint));
}

void TopicLedger::close(const std::string& endpoint, const pb::Losses& losses) {
  const Fates& fates = fates_[endpoint];
  std::uint64_t owed = 0;
  std::uint64_t droppable = 0;
  for (Token token = 0; token < offers_.size(); ++token) {
    const std::size_t places = fates.arrived.count(token) + fates.dead_lettered.count(token);
    if (places > 1) ledger_.violate(fmt::format("doubled: notification {} for {} is dead too", token, endpoint));
    if (places != 0 || !offers_[token].takers.contains(endpoint)) continue;
    ++droppable;  // Even if it was posted, since the answer may not have been logged.
    owed += offers_[token].acknowledged && !fates.posted.contains(token);
  }
  std::uint64_t dropped = 0;
  std::uint64_t dead_lettered = 0;
  for (const pb::Losses::Entry& loss : losses.entries()) {
    dropped += loss.dropped();
    dead_lettered += loss.dead_lettered();
  }
  if (owed > dropped) ledger_.violate(fmt::format("lost: {} notifications for {}", owed - dropped, endpoint));
  if (dropped > droppable || dead_lettered != fates.dead_lettered.size())
    ledger_.violate(fmt::format("the losses of {} are miscounted", endpoint));
  check_order(endpoint);
}

// A publish that was never answered may still be on its way when the next is stored.
void TopicLedger::check_order(const std::string& queue) {
  std::map<std::string, MessageId> last_of_group;
  for (const auto& [token, id] : fates_[queue].arrived) {
    if (offers_[token].acknowledged && std::exchange(last_of_group[offers_[token].group], id) > id)
      ledger_.violate(fmt::format("reordered: notification {} in {}", token, queue));
  }
}

}  // namespace sluice
