#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/ids.h"
#include "simulation/ledger.h"

namespace sluice {

// What was published, and what became of it in each subscription. It reports to the main ledger.
class TopicLedger {
 public:
  using Token = std::uint64_t;  // Rises in the order of publishing.

  explicit TopicLedger(Ledger& ledger) : ledger_(ledger) {}

  // `takers` are the endpoints of the subscriptions that the message matches.
  Token offer(std::string group, std::set<std::string> takers);
  void acknowledged(Token token) { offers_.at(token).acknowledged = true; }

  void arrived(const std::string& queue, Token token, MessageId id);
  void posted(const std::string& url, Token token);
  void dead_lettered(const std::string& endpoint, Token token, MessageId id);

  // Call it once the subscription has no backlog, and every queue has been emptied.
  void close(const std::string& endpoint, const pb::Losses& losses);

 private:
  struct Offer {
    std::string group;
    std::set<std::string> takers;
    bool acknowledged = false;
  };
  struct Fates {
    std::map<Token, MessageId> arrived;
    std::map<Token, MessageId> dead_lettered;
    std::set<Token> posted;
  };

  void enter(std::map<Token, MessageId>& fate, const std::string& endpoint, Token token, MessageId id);
  void check_taker(const std::string& endpoint, Token token);
  void check_order(const std::string& queue);

  Ledger& ledger_;
  std::vector<Offer> offers_;
  std::map<std::string, Fates> fates_;
};

}  // namespace sluice
