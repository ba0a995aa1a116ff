#include "model/delivery_policy.h"

#include <vector>

#include <gmock/gmock.h>

namespace sluice {
namespace {

using testing::ElementsAre;

std::vector<std::int64_t> millis_of(const RetryPolicy& policy) {
  std::vector<std::int64_t> delays;
  for (std::uint32_t failures = 1; const auto delay = policy.delay_after(failures); ++failures)
    delays.push_back(delay->count());
  return delays;
}

TEST(RetryPolicy, RunsItsPhasesInOrder) {
  const RetryPolicy policy{
      .min_seconds = 1, .max_seconds = 5, .retries = 8, .retries_at_max = 1, .retries_at_once = 2, .retries_at_min = 2};
  EXPECT_THAT(millis_of(policy), ElementsAre(0, 0, 1000, 1000, 1000, 3000, 5000, 5000));
  EXPECT_THAT(millis_of({}), ElementsAre(20'000, 20'000, 20'000));
  EXPECT_THAT(millis_of({.min_seconds = 1, .max_seconds = 9, .retries = 1}), ElementsAre(1000));
  EXPECT_THAT(millis_of({.retries = 0}), testing::IsEmpty());
}

TEST(RetryPolicy, BacksOffByItsFunction) {
  const auto with = [](RetryPolicy::Backoff backoff) {
    return millis_of({.min_seconds = 1, .max_seconds = 64, .retries = 4, .backoff = backoff});
  };
  EXPECT_THAT(with(RetryPolicy::Backoff::linear), ElementsAre(1000, 22'000, 43'000, 64'000));
  EXPECT_THAT(with(RetryPolicy::Backoff::arithmetic), ElementsAre(1000, 11'500, 32'500, 64'000));
  EXPECT_THAT(with(RetryPolicy::Backoff::geometric), ElementsAre(1000, 8000, 29'000, 64'000));
  EXPECT_THAT(with(RetryPolicy::Backoff::exponential), ElementsAre(1000, 4000, 16'000, 64'000));
}

}  // namespace
}  // namespace sluice
