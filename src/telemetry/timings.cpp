#include "telemetry/timings.h"

namespace sluice {
namespace {

Histogram& histogram_of(ApiTimings& api, std::string_view action) {
  if (action == "SendMessage" || action == "Publish") return api.sends;
  if (action == "ReceiveMessage") return api.receives;
  return action == "DeleteMessage" ? api.deletes : api.others;
}

}  // namespace

void Histogram::add(std::chrono::nanoseconds duration) {
  static std::atomic<std::size_t> threads_seen;
  thread_local const std::size_t thread = threads_seen++;
  std::size_t bucket = 0;
  while (bucket < bounds_micros.size() && duration > std::chrono::microseconds(bounds_micros[bucket])) ++bucket;
  Stripe& stripe = stripes_[thread % stripes_.size()];
  stripe.buckets[bucket].fetch_add(1, std::memory_order_relaxed);
  stripe.nanos.fetch_add(duration.count(), std::memory_order_relaxed);
}

Histogram::Reading Histogram::read() const {
  Reading reading;
  for (const Stripe& stripe : stripes_) {
    for (std::size_t bucket = 0; bucket < reading.buckets.size(); ++bucket) {
      reading.buckets[bucket] += stripe.buckets[bucket].load(std::memory_order_relaxed);
    }
    reading.nanos += stripe.nanos.load(std::memory_order_relaxed);
  }
  return reading;
}

Timings& timings() {
  static Timings of_process;
  return of_process;
}

void RequestTimer::finish(ApiTimings* api, int status) const {
  if (!api) return;
  histogram_of(*api, action_).add(stopwatch_.elapsed());
  if (status >= 400) (status >= 500 ? api->server_errors : api->client_errors).fetch_add(1, std::memory_order_relaxed);
}

}  // namespace sluice
