#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "auth/condition.h"

namespace sluice::auth {

// A queue's policy, in the language of AWS's.
class Policy {
 public:
  // Throws std::invalid_argument, saying why, if any of it is malformed or cannot be evaluated.
  explicit Policy(std::string_view document);

  enum class Verdict { silent, allow, deny };

  // `action` is such as SendMessage, and `account` is the server's.
  [[nodiscard]] Verdict judge(std::string_view action, std::string_view queue_arn, std::string_view account,
                              const Circumstances& request) const;

 private:
  // Action or NotAction, and their like.
  struct Clause {
    std::vector<std::string> values;
    bool negated = false;
  };

  struct Statement {
    bool denies = false;
    Clause principals;
    Clause actions;
    Clause resources;
    std::vector<Condition> conditions;
  };

  static Statement read_statement(const boost::json::value& given);

  std::vector<Statement> statements_;
};

}  // namespace sluice::auth
