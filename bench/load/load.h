#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "bench/load/latencies.h"
#include "bench/load/peer.h"
#include "bench/load/plan.h"

namespace sluice::bench {

// Counts what was acknowledged after the warm-up and within the duration.
struct Measurement {
  std::uint64_t messages = 0;  // Messages deleted, or sent in a --fill run.
  std::chrono::duration<double> elapsed{};
  std::array<Latencies, operation_names.size()> latencies;  // By Operation.
};

// Each connection repeats send, receive, delete, and finishes its last round so as to leave no message behind.
// Shows progress on standard error. Throws std::runtime_error at the first failure, or on SIGINT or SIGTERM.
Measurement run_load(const Plan& plan, Peer& peer);

// Sends one request on a connection of its own, and passes the reply's bytes to `read` until that returns true.
void round_trip(const Endpoint& endpoint, std::string_view request, const std::function<bool(std::string_view)>& read);

// report.cpp
std::string text_report(const Plan& plan, const Measurement& measurement);
std::string json_report(const Plan& plan, const Measurement& measurement);

}  // namespace sluice::bench
