#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cli/remote/source.h"
#include "model/names.h"

// The parts of `sluice migrate`. A run keeps no state of its own: all that the next one needs is at the two servers.

namespace sluice::remote {

// Tags that a migration puts on a queue for a while. They are never copied.
constexpr std::string_view receive_count_tag = "sluice-migrate-max-receive-count";
constexpr std::string_view probe_tag = "sluice-migrate-probe";

struct QueuePlan {
  SourceQueue source;
  bool chosen = true;       // If not, it is only the dead-letter queue of one that is, and its messages stay.
  json::object attributes;  // As they should be here.
  json::object late;        // Those to set once every queue exists, because they would get in the way until then.
  json::object tags;
  std::string dead_letter_queue;
  std::optional<json::object> existing;  // The attributes of the queue of this name here.
  std::vector<std::string> notes;
  std::string obstacle;  // Why it cannot be copied at all.
};

struct TopicPlan {
  struct Subscription {
    std::string endpoint;
    json::object attributes;
  };

  std::string name;  // Marked.
  std::string arn;   // This and the rest are as they should be here.
  json::object attributes;
  json::array tags;
  bool exists = false;
  std::vector<Subscription> subscriptions;  // Those that it lacks here.
  std::vector<std::string> notes;
  std::string obstacle;

  // migrate_topics.cpp
  [[nodiscard]] json::object as_json() const;
  void print() const;
  void carry_out(Session& session) const;
};

// migration_topics.cpp
std::vector<std::string> list_topic_arns(Source& source);

// Changes nothing. `wanted` has marked names, and prefixes followed by *; none means every topic.
std::vector<TopicPlan> plan_topics(Source& source, Session& session, std::vector<std::string> arns,
                                   const std::vector<std::string>& wanted, const std::vector<QueuePlan>& queues);

// migration_arns.cpp
// How the ARNs of a service begin in the account and region of this one.
std::string arn_prefix_beside(std::string_view arn, std::string_view service);

// Rewrites a policy's ARNs of the queues and topics that are beside `source_arn`. Any other text is returned as it is.
std::string with_local_arns(std::string_view source_arn, std::string_view text, const Location& here);

// migration_settings.cpp
// Fills in the attributes, tags and dead-letter queue from the source's, and notes what cannot be carried over.
void translate_settings(QueuePlan& plan, const Location& here);

// Notes each setting and tag in which the existing queue differs.
void compare_settings(QueuePlan& plan, const Location& here, const json::object& existing_tags);

// migration_plan.cpp
// Changes nothing. `wanted` has names, and prefixes followed by *; none means every queue. A dead-letter queue comes
// before its sources.
std::vector<QueuePlan> plan_migration(Source& source, Session& session, const std::vector<std::string>& wanted);

// redrive_guard.cpp
// A migration's receives count toward the source's maxReceiveCount, and would send messages to its dead-letter queue.
// So the count is raised while messages move, and a tag at the source holds the real one in case the run is killed.

// The queue's RedrivePolicy as its owner set it, or nullopt if it has none that can be read.
std::optional<json::object> true_redrive_policy(const SourceQueue& queue);
void suspend_redrive(Source& source, const SourceQueue& queue);
void restore_redrive(Source& source, const SourceQueue& queue);

// drain.cpp
struct Drained {
  std::int64_t moved = 0;
  SourceCounts left;
  std::int64_t refused = 0;
  std::string refusal;  // The first.
};

struct DrainTerms {
  Seconds lease;
  std::chrono::steady_clock::time_point leases_end;  // When those of an earlier run, or of a lost answer, are over.

  void expect_stray_leases() { leases_end = std::chrono::steady_clock::now() + lease + Millis{500}; }
};

// Moves the queue's messages here. `drained` stays true to what was done, even if this throws.
void drain_queue(Source& source, Session& session, const SourceQueue& queue, DrainTerms& terms, Drained& drained);

}  // namespace sluice::remote
