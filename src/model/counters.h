#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/time.h"
#include "schema/wire/calls.pb.h"

// The one table of what is counted for each queue. The APIs, the metrics, the command line and the console read it.

namespace sluice {

struct Counter {
  enum Kind {
    stock,  // An amount currently stored. Also reported per channel.
    gauge,  // Any other current value. Per queue only.
    total,  // A running total. It resets when the shard recovers.
  };

  struct Field {
    std::uint64_t (pb::Counts::*read)() const;
    void (pb::Counts::*write)(std::uint64_t);
  };

  Kind kind;
  Field field;
  std::string_view member;  // Its JSON member in the admin API.
  std::string_view metric;  // Its metric name, after sluice_queue_ or sluice_channel_.
  std::string_view help;
  std::string_view attribute;  // Its SQS attribute name, if any.
  bool in_all = false;         // Included in AttributeNames=All. Only AWS's own are, so that tools see no drift.
  std::string_view label;      // A gauge's tile or a total's chart line in the console, if it has one.
  std::string_view column;     // A gauge's or a total's heading in `sluice top`, if it has one.

  [[nodiscard]] std::uint64_t in(const pb::Counts& counts) const { return (counts.*field.read)(); }
};

std::span<const Counter> all_counters();

// Adds one partition's counts to its queue's.
void add_counts(pb::Counts& sum, const pb::Counts& part);

// The age of the oldest message, or 0 if there is none.
Millis oldest_age(const pb::Counts& counts, Instant now);
Millis oldest_ready_age(const pb::Counts& counts, Instant now);

// The sort key for `order`. Higher values rank first.
double rank_of(const pb::Counts& counts, pb::RankChannels::Order order);

}  // namespace sluice
