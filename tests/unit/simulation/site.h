#pragma once

#include <map>
#include <string>

#include "broker/broker.h"

namespace sluice {

// How often the things worth testing happened, so that a simulation which stops reaching one is noticed.
using Tally = std::map<std::string, std::uint64_t>;

// Where the clients' calls go: a lone broker, or any node of a cluster.
class Site {
 public:
  virtual ~Site() = default;

  // Runs a call where it can use broker().
  virtual Task<> visit(Task<> call) { return call; }
  virtual Broker& broker() = 0;

  // The true time, whatever the broker's clock says.
  [[nodiscard]] virtual Millis now() const = 0;

  // A delay that outlasts a recovery.
  [[nodiscard]] virtual Seconds long_delay() const { return Seconds{60}; }

  // How much sooner than its time a lease may end, since clocks differ.
  [[nodiscard]] virtual Millis lease_slack() const { return {}; }
};

template <class T>
Task<Outcome> outcome_of(Task<T> call) {
  try {
    co_await call;
  } catch (const Refusal& refusal) {
    co_return refusal.outcome();
  }
  co_return pb::OK;
}

}  // namespace sluice
