#pragma once

#include <string>
#include <string_view>

#include "auth/gate.h"
#include "broker/broker.h"

// The parts of a scrape, each in Prometheus's text format.

namespace sluice::metrics {

std::string process_series(std::string_view version);

// Blocks.
std::string disk_series(const std::string& directory);

// Of the queues that the caller may inspect, and of the top channels. Throws Refusal once cancelled.
Task<std::string> queue_series(Broker& broker, const auth::Caller& caller, Cancellation& cancellation);

}  // namespace sluice::metrics
