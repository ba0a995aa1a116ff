#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "bench/load/plan.h"

namespace sluice::bench {

// Signs SQS requests with SigV4, if the plan has a secret. A repeated request reuses its signature for a minute.
class Signer {
 public:
  explicit Signer(const Plan& plan) : plan_(plan) {}

  // Valid until the next call.
  std::string_view sign(std::string_view request);

 private:
  const Plan& plan_;
  std::string given_;
  std::string signed_;
  Instant signed_at_;
};

}  // namespace sluice::bench
