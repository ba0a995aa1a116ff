#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/names.h"
#include "model/policy_condition.h"
#include "model/selector.h"

// Whom, which actions and which queue a statement of a policy names.
//
// A value that restricts access is read for what it clearly means, even if AWS would not read it so. A value that
// widens access is read to the letter. So no guess ever lets a call through.

namespace sluice {

// An element that has a negated form, such as Action and NotAction.
struct Clause {
  std::string name;                  // As it was spelled.
  const boost::json::value* values;  // Null if the statement has neither form.
  bool negated = false;
  bool denies = false;
  bool of_topic = false;

  [[nodiscard]] bool restricts() const { return denies != negated; }
};

// Every reader throws std::invalid_argument if the clause is malformed.

class Principals {
 public:
  Principals(const Clause& clause, const Location& here, Flaws& flaws);

  [[nodiscard]] bool cover(const Identity& caller) const;

  // The first value that names none of the server's keys.
  [[nodiscard]] std::optional<std::string> find_stranger(const KeySearch& any_key) const;

  // Keys whose account and id fit these patterns.
  struct Keys {
    std::string spelling;
    std::string account;
    std::string id;
  };

 private:
  void add(const std::string& value, const Clause& clause, const Location& here, Flaws& flaws);

  std::vector<Keys> keys_;
  bool everyone_ = false;
  bool topics_ = false;  // The Service sns.amazonaws.com.
  bool negated_;
};

// What a request asks to do.
struct PolicyAction {
  std::string_view name;  // Such as SendMessage.
  bool batch = false;
};

class Actions {
 public:
  Actions(const Clause& clause, Flaws& flaws);

  // An Allow covers only what a policy can allow to such a caller. In a topic's policy, an action with SQS's name is
  // covered only by a Deny of its counterpart.
  [[nodiscard]] bool cover(PolicyAction action, const Identity& caller) const;

  using Set = std::bitset<64>;  // Two bits for each action: by itself, and as a batch.

 private:
  Set covered_;
  bool denies_;
  bool of_topic_;
};

struct Resources {
  bool whole_queue = false;
  std::vector<Selector> channels;  // Only of a Deny that does not cover the whole queue.
};

Resources read_resources(const Clause& resources, const Location& here, std::string_view queue_name, Flaws& flaws);

}  // namespace sluice
