#include "simulation/ledger.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace sluice {

Ledger::Token Ledger::offer(const std::vector<Family>& takers, const std::string& channel, std::size_t padding) {
  const Token first = entries_.size();
  for (const Family family : takers) {
    entries_.push_back({.first_copy = first, .family = family, .channel = channel, .padding = padding});
    for (const auto& [asked, purge] : open_purges_)
      entries_.back().may_be_gone |= purge.first == family && matches(purge.second, channel);
  }
  return first;
}

std::vector<Ledger::Token> Ledger::copies_of(Token token) const {
  std::vector<Token> copies;
  const Token first = entries_[token].first_copy;
  for (Token copy = first; copy < entries_.size() && entries_[copy].first_copy == first; ++copy) copies.push_back(copy);
  return copies;
}

std::string Ledger::label_of(Token token) const {
  return fmt::format("{:08} is the token", entries_[token].first_copy);
}

std::string Ledger::text_of(Token token) const { return label_of(token) + std::string(entries_[token].padding, '.'); }

void Ledger::sent(Token token, pb::Outcome outcome) {
  const Entry& first = entries_[token];
  if (outcome == pb::THROTTLED && !throttled_.contains({first.family, tenant_of(first.channel)}))
    violate("throttled by another's rule", token);
  for (const Token copy : copies_of(token)) {
    Entry& entry = entries_[copy];
    entry.send_ended = tick();
    entry.acknowledged = outcome == pb::OK;
    entry.stored_in_turn = entry.acknowledged || local_;
    entry.refused = outcome != pb::OK && outcome != pb::UNAVAILABLE;
  }
}

void Ledger::end_receive(Family family, bool undone) {
  --open_receives_[family];
  if (undone) return;
  for (Entry& entry : entries_) entry.receives_max += entry.family == family;
}

std::vector<Ledger::Token> Ledger::delivered(Family family, bool fifo, Tick asked, const std::vector<Delivery>& batch,
                                             Lease lease) {
  std::vector<Token> tokens;
  for (const Delivery& delivery : batch) {
    const std::optional<Token> token = recognise(family, delivery, asked);
    if (!token) return {};
    check_receives(*token, delivery);
    Lease& last = entries_[*token].lease;
    const auto overlap = [&](Millis after) {
      return lease.answered < last.until + after && last.answered < lease.until + after;
    };
    if (!released_since(asked, *token)) {
      if (overlap(last.retry_delay)) violate(overlap(Millis{0}) ? "doubly leased" : "retried too soon", *token);
      last = lease;
    }
    ++entries_[*token].receives_max;
    for (const std::string& level : {delivery.channel, tenant_of(delivery.channel)}) {
      const auto pause = paused_since_.find({family, level});
      if (pause != paused_since_.end() && pause->second < asked) violate("delivered while paused", *token);
    }
    if (fifo) check_order(*token, tokens);
    tokens.push_back(*token);
  }
  return tokens;
}

void Ledger::shorten_lease(Token token, Millis until) {
  entries_[token].lease.until = std::min(entries_[token].lease.until, until);
}

void Ledger::forget_leases() {
  for (Entry& entry : entries_) entry.lease = {};
}

void Ledger::gone(Token token) {
  may_be_gone(token);
  entries_[token].gone_at = std::min(entries_[token].gone_at, tick());
}

void Ledger::damaged(Token token) {
  for (const Token copy : copies_of(token)) entries_[copy].damaged = true;
}

void Ledger::purged(Family family, const Selector& selector, Tick certain_before) {
  for (Token token = 0; token < entries_.size(); ++token) {
    const Entry& entry = entries_[token];
    if (entry.family != family || !matches(selector, entry.channel)) continue;
    may_be_gone(token);
    if (entry.stored_in_turn && entry.send_ended < certain_before) gone(token);
  }
}

void Ledger::begin_purge(Tick asked, Family family, const Selector& selector) {
  purged(family, selector, 0);
  open_purges_[asked] = {family, selector};
}

void Ledger::end_purge(Tick asked, pb::Outcome outcome) {
  if (local_ || outcome != pb::UNAVAILABLE) open_purges_.erase(asked);
}

std::size_t Ledger::begin_release(Family family, const Selector& selector, std::optional<Token> only) {
  releases_.push_back({family, selector, only});
  for (Token token = 0; token < entries_.size(); ++token) {
    if (reaches(releases_.back(), token)) entries_[token].lease = {};
  }
  return releases_.size() - 1;
}

void Ledger::end_release(std::size_t release, pb::Outcome outcome) {
  if (local_ || outcome != pb::UNAVAILABLE) releases_[release].ended = tick();
}

bool Ledger::reaches(const Release& release, Token token) const {
  const Entry& entry = entries_[token];
  return release.only ? token == *release.only
                      : entry.family == release.family && matches(release.selector, entry.channel);
}

bool Ledger::released_since(Tick asked, Token token) const {
  return std::ranges::any_of(releases_, [&](const Release& one) { return one.ended > asked && reaches(one, token); });
}

bool Ledger::any_released_since(Tick asked, Family family) const {
  return std::ranges::any_of(releases_, [&](const Release& one) { return one.ended > asked && one.family == family; });
}

void Ledger::shown(Family family, Tick asked, const std::vector<Delivery>& all,
                   const std::function<bool(const std::string& channel)>& is_there) {
  std::set<Token> seen;
  for (const Delivery& delivery : all) {
    if (const std::optional<Token> token = recognise(family, delivery, asked)) seen.insert(*token);
  }
  for (Token token = 0; token < entries_.size(); ++token) {
    const Entry& entry = entries_[token];
    if (entry.family == family && entry.owed() && entry.send_ended < asked && !seen.contains(token) &&
        is_there(entry.channel)) {
      violate("stale", token);
    }
  }
}

void Ledger::audit(const std::vector<std::pair<Family, Delivery>>& held) {
  open_purges_.clear();
  for (Release& release : releases_) release.ended = std::min(release.ended, tick());
  last_held_.clear();
  for (const auto& [family, delivery] : held) {
    const std::optional<Token> token = recognise(family, delivery, tick());
    if (!token) continue;
    check_receives(*token, delivery);
    if (!last_held_.insert(*token).second) violate("duplicated", *token);
    entries_[*token].receives_max = delivery.receives;
  }
  for (Token token = 0; token < entries_.size(); ++token) {
    Entry& entry = entries_[token];
    if (last_held_.contains(token)) {
      entry.acknowledged = true;
      entry.may_be_gone = false;
    } else if (!entry.damaged) {
      if (entry.owed()) violate("lost", token);
      gone(token);
    }
  }
}

std::optional<Ledger::Token> Ledger::recognise(Family family, const Delivery& delivery, Tick asked) {
  const std::string& text = delivery.body.text();
  const Token first = parse_number<Token>(text.substr(0, text.find(' '))).value_or(entries_.size());
  const std::vector<Token> copies = first < entries_.size() ? copies_of(first) : std::vector<Token>();
  const auto copy = std::ranges::find(copies, family, [&](Token one) { return entries_[one].family; });
  const Token token = copy == copies.end() ? 0 : *copy;
  if (copy == copies.end() || text != text_of(token) || entries_[token].refused ||
      entries_[token].channel != delivery.channel) {
    violate("invented: " + text.substr(0, 40));
    return std::nullopt;
  }
  if (entries_[token].gone_at < asked) violate("resurrected", token);

  Entry& entry = entries_[token];
  const auto [ended_at, delay] = entry.ended_delay;
  if (ended_at < asked && delivery.receives == 0 && delivery.hidden_until - delivery.sent_at == delay)
    violate("delayed again", token);
  if (delivery.body.has_origin()) {
    entry.dead_since = std::min(entry.dead_since, tick());
  } else if (entry.dead_since < asked && !entry.may_be_redriven && tenant_of(entry.channel) != redriven_tenant) {
    violate("redriven by nobody", token);
  }
  return token;
}

// Not for a peek among other calls, which may show a lease that has been undone by the time of its answer.
void Ledger::check_receives(Token token, const Delivery& delivery) {
  const Entry& entry = entries_[token];
  if (local_ && delivery.receives > entry.receives_max + open_receives_[entry.family])
    violate("received by nobody", token);
}

// One client sends to each FIFO channel, one call at a time, so its tokens rise.
void Ledger::check_order(Token token, const std::vector<Token>& before_in_batch) {
  const Entry& entry = entries_[token];
  for (Token earlier = 0; earlier < token; ++earlier) {
    const Entry& other = entries_[earlier];
    if (other.family != entry.family || other.channel != entry.channel || !other.owed() || !other.stored_in_turn)
      continue;
    if (std::ranges::find(before_in_batch, earlier) == before_in_batch.end()) violate("reordered", token);
  }
}

void Ledger::violate(const std::string& what, Token token) {
  const Entry& entry = entries_[token];
  violate(fmt::format("{}: token {} of queue {}, channel '{}'", what, token, entry.family, entry.channel));
}

}  // namespace sluice
