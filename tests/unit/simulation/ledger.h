#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "broker/messages.h"

namespace sluice {

// What clients were told about each message, and so what the broker may and must show from then on.
class Ledger {
 public:
  using Token = std::size_t;
  using Tick = std::uint64_t;  // Orders the starts and ends of calls.
  static constexpr Tick not_yet = UINT64_MAX;

  // A queue and its dead-letter queue are one family, as messages pass between them.
  using Family = QueueId;

  // The message is certainly leased from the moment of the answer until `until`.
  struct Lease {
    Millis answered{0};
    Millis until{0};
  };

  Tick tick() { return ++ticks_; }
  [[nodiscard]] const std::vector<std::string>& violations() const { return violations_; }
  void violate(const std::string& what) { violations_.push_back(what); }

  Token offer(Family family, const std::string& channel, std::size_t padding);
  [[nodiscard]] std::string text_of(Token token) const;
  [[nodiscard]] static std::string label_of(Token token);
  void sent(Token token, pb::Outcome outcome);

  // Checks one receive's answer.
  std::vector<Token> delivered(Family family, bool fifo, Tick asked, const std::vector<Delivery>& batch, Lease lease);
  void shorten_lease(Token token, Millis until);
  void forget_leases();

  void may_be_gone(Token token) { entries_[token].may_be_gone = true; }
  void gone(Token token);
  void damaged(Token token);

  // An empty channel stands for all. `certain_before` is when a purge that succeeded was asked for, or else 0.
  void purged(Family family, const std::string& channel, Tick certain_before);

  // Checks everything that the queues hold at rest, which also settles every doubt.
  void audit(const std::vector<std::pair<Family, Delivery>>& held);
  [[nodiscard]] const std::set<Token>& last_held() const { return last_held_; }

 private:
  struct Entry {
    Family family = 0;
    std::string channel;
    std::size_t padding = 0;
    Tick send_ended = not_yet;
    Tick gone_at = not_yet;
    bool acknowledged = false;
    bool refused = false;
    bool may_be_gone = false;
    bool damaged = false;
    Lease lease;

    [[nodiscard]] bool owed() const { return acknowledged && !may_be_gone && !damaged; }
  };

  std::optional<Token> recognise(Family family, const Delivery& delivery, Tick asked);
  void check_order(Token token, const std::vector<Token>& before_in_batch);
  void violate(const std::string& what, Token token);

  std::vector<Entry> entries_;
  std::set<Token> last_held_;
  std::vector<std::string> violations_;
  Tick ticks_ = 0;
};

}  // namespace sluice
