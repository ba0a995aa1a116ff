#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>

// Latency measurements. They affect only the metrics, so they may use the real clock even in a simulation.

namespace sluice {

class Stopwatch {
 public:
  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Safe from any thread.
class Histogram {
 public:
  static constexpr auto bounds_micros =
      std::to_array<std::int64_t>({100, 250, 500, 1000, 2500, 5000, 10'000, 25'000, 50'000, 100'000, 250'000, 500'000,
                                   1'000'000, 2'500'000, 10'000'000, 30'000'000});

  struct Reading {
    std::array<std::uint64_t, bounds_micros.size() + 1> buckets{};  // The last has no bound.
    std::uint64_t nanos = 0;
  };

  void add(std::chrono::nanoseconds duration);
  [[nodiscard]] Reading read() const;

 private:
  // Threads write to different stripes, so that no cache line passes between cores.
  struct alignas(64) Stripe {
    std::array<std::atomic<std::uint64_t>, bounds_micros.size() + 1> buckets{};
    std::atomic<std::uint64_t> nanos{};
  };

  std::array<Stripe, 16> stripes_{};
};

struct ApiTimings {
  Histogram sends;
  Histogram receives;
  Histogram deletes;
  Histogram others;
  std::atomic<std::uint64_t> client_errors{};
  std::atomic<std::uint64_t> server_errors{};
};

struct Timings {
  Histogram commits;
  ApiTimings sqs;
  ApiTimings sns;
  ApiTimings oci;
};

Timings& timings();

class RequestTimer {
 public:
  // Takes the action's name in queue policies, such as SendMessage.
  void set_action(std::string_view action) { action_ = action; }

  // Records nothing if `api` is null.
  void finish(ApiTimings* api, int status) const;

 private:
  std::string_view action_;
  Stopwatch stopwatch_;
};

}  // namespace sluice
