#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "broker/messages.h"

namespace sluice {

// The top-level branch of a simulated channel or selector, with its separator. Empty if there is none.
inline std::string tenant_of(const std::string& channel) { return channel.substr(0, channel.find('/') + 1); }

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
    Millis retry_delay{0};  // It certainly stays hidden for this long after.
  };

  // Across a network, a call that has failed may still take effect, up to the next audit. A receive may be repeated
  // without its client's knowledge.
  enum class Calls { local, across_a_network };

  explicit Ledger(Calls calls = Calls::local) : local_(calls == Calls::local) {}

  Tick tick() { return ++ticks_; }
  [[nodiscard]] const std::vector<std::string>& violations() const { return violations_; }
  void violate(const std::string& what) { violations_.push_back(what); }

  // Each family takes a copy, which has a token of its own. Returns the first.
  Token offer(const std::vector<Family>& takers, const std::string& channel, std::size_t padding);
  [[nodiscard]] std::string text_of(Token token) const;
  [[nodiscard]] std::string label_of(Token token) const;
  void sent(Token token, pb::Outcome outcome);

  // A receive may lease any message of its family. At its end, `undone` says that each lease was delivered or undone.
  void begin_receive(Family family) { ++open_receives_[family]; }
  void end_receive(Family family, bool undone);

  // Checks one receive's answer, before its end.
  std::vector<Token> delivered(Family family, bool fifo, Tick asked, const std::vector<Delivery>& batch, Lease lease);
  void shorten_lease(Token token, Millis until);
  void forget_leases();

  void may_be_gone(Token token) { entries_[token].may_be_gone = true; }
  void gone(Token token);
  void damaged(Token token);

  // Call `may_resume` before any change of a channel's or branch's rule, and `paused` once a pause is acknowledged.
  void paused(Family family, const std::string& channel) { paused_since_[{family, channel}] = tick(); }
  void may_resume(Family family, const std::string& channel) { paused_since_.erase({family, channel}); }

  // Call before a limit on sends is set. Only the tenant that it is for may then be throttled.
  void may_throttle(Family family, const std::string& tenant) { throttled_.emplace(family, tenant); }

  // `certain_before` is when a purge that succeeded was asked for, or else 0.
  void purged(Family family, const Selector& selector, Tick certain_before);

  // Between these two, a purge may also take the messages that are offered.
  void begin_purge(Tick asked, Family family, const Selector& selector);
  void end_purge(Tick asked, pb::Outcome outcome);

  // Checks one message of a peek. Nothing if it is not one that was sent.
  std::optional<Token> recognise(Family family, const Delivery& delivery, Tick asked);

  // Between these two, the lease of the one message, or of any in the channels, may end at any moment.
  std::size_t begin_release(Family family, const Selector& selector, std::optional<Token> only);
  void end_release(std::size_t release, pb::Outcome outcome);
  [[nodiscard]] bool released_since(Tick asked, Token token) const;
  [[nodiscard]] bool any_released_since(Tick asked, Family family) const;

  // The message's delay, which was to last this long, is certainly over.
  void delay_ended(Token token, Millis delay) { entries_[token].ended_delay = {tick(), delay}; }

  // Call before a redrive. No other dead letter may lose its origin, unless it is of `redriven_tenant`.
  void may_be_redriven(Token token) { entries_[token].may_be_redriven = true; }
  static constexpr std::string_view redriven_tenant = "client-0/";

  // Checks one peek at every message of the channels for which `is_there` holds.
  void shown(Family family, Tick asked, const std::vector<Delivery>& all,
             const std::function<bool(const std::string& channel)>& is_there);

  // Checks everything that the queues hold at rest, which also settles every doubt.
  void audit(const std::vector<std::pair<Family, Delivery>>& held);
  [[nodiscard]] const std::set<Token>& last_held() const { return last_held_; }

 private:
  struct Entry {
    Token first_copy = 0;
    Family family = 0;
    std::string channel;
    std::size_t padding = 0;
    Tick send_ended = not_yet;
    Tick gone_at = not_yet;
    bool acknowledged = false;
    bool stored_in_turn = false;  // If it is stored at all, it was so by the end of its send.
    bool refused = false;
    bool may_be_gone = false;
    bool damaged = false;
    bool may_be_redriven = false;
    Tick dead_since = not_yet;
    std::pair<Tick, Millis> ended_delay{not_yet, {}};
    Lease lease;
    std::uint32_t receives_max = 0;  // Those that clients got, and those that nobody could undo.

    [[nodiscard]] bool owed() const { return acknowledged && !may_be_gone && !damaged; }
  };

  struct Release {
    Family family = 0;
    Selector selector;
    std::optional<Token> only;
    Tick ended = not_yet;
  };

  [[nodiscard]] bool reaches(const Release& release, Token token) const;
  [[nodiscard]] std::vector<Token> copies_of(Token token) const;
  void check_receives(Token token, const Delivery& delivery);
  void check_order(Token token, const std::vector<Token>& before_in_batch);
  void violate(const std::string& what, Token token);

  const bool local_;
  std::vector<Entry> entries_;
  std::map<Tick, std::pair<Family, Selector>> open_purges_;
  std::vector<Release> releases_;
  std::map<Family, std::uint32_t> open_receives_;
  std::map<std::pair<Family, std::string>, Tick> paused_since_;
  std::set<std::pair<Family, std::string>> throttled_;
  std::set<Token> last_held_;
  std::vector<std::string> violations_;
  Tick ticks_ = 0;
};

}  // namespace sluice
