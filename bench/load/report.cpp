#include <array>
#include <cmath>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "bench/load/load.h"

namespace sluice::bench {
namespace {

struct Percentile {
  const char* name;
  double share;
};

constexpr std::array<Percentile, 5> percentiles = {
    {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1}}};

long messages_per_second(const Plan& plan, const Measurement& measurement) {
  return std::lround(static_cast<double>(measurement.messages) / plan.duration_seconds);
}

}  // namespace

std::string text_report(const Plan& plan, const Measurement& measurement) {
  std::string text =
      fmt::format("{} messages a second ({} {} in {:g} s)\n", messages_per_second(plan, measurement),
                  measurement.messages, plan.fill == 0 ? "sent, received and deleted" : "sent", plan.duration_seconds);
  text += fmt::format("connections {}, batch {}, body bytes {}, channels {}\n\n", plan.connections, plan.batch,
                      plan.body_bytes, plan.channels);
  text += fmt::format("{:<10}{:>10}", "", "requests");
  for (const Percentile& percentile : percentiles) text += fmt::format("{:>8} ms", percentile.name);
  for (std::size_t operation = 0; operation < operation_names.size(); ++operation) {
    const Latencies& latencies = measurement.latencies[operation];
    text += fmt::format("\n{:<10}{:>10}", operation_names[operation], latencies.count());
    for (const Percentile& percentile : percentiles) {
      const std::chrono::duration<double, std::milli> latency = latencies.percentile(percentile.share);
      text += fmt::format("{:>11.2f}", latency.count());
    }
  }
  return text;
}

std::string json_report(const Plan& plan, const Measurement& measurement) {
  boost::json::object operations;
  for (std::size_t operation = 0; operation < operation_names.size(); ++operation) {
    const Latencies& latencies = measurement.latencies[operation];
    boost::json::object microseconds;
    for (const auto& [name, share] : percentiles) microseconds[name] = latencies.percentile(share).count();
    operations[operation_names[operation]] = {{"requests", latencies.count()}, {"latency_microseconds", microseconds}};
  }
  return boost::json::serialize(boost::json::object{
      {"messages_per_second", messages_per_second(plan, measurement)},
      {"messages", measurement.messages},
      {"duration_seconds", plan.duration_seconds},
      {"connections", plan.connections},
      {"batch", plan.batch},
      {"body_bytes", plan.body_bytes},
      {"channels", plan.channels},
      {"operations", operations},
  });
}

}  // namespace sluice::bench
