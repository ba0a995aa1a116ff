// Metrics for queues, and for their channels with the largest backlogs.

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "async/await.h"
#include "catalog/relatives.h"
#include "model/counters.h"
#include "server/metrics/series.h"

namespace sluice::metrics {
namespace {

// Each queue takes about 1 KiB of an answer.
constexpr std::size_t queues_reported_max = 5000;

// Users can create any number of channels, so these limit both the number of series and the cost of ranking.
constexpr std::size_t ranked_queues_max = 20;
constexpr std::uint32_t channels_per_queue = 5;
constexpr std::uint64_t channels_visited_max = 250'000;

// A family for each counter, and one for the age, under one prefix.
class Figures {
 public:
  Figures(const std::string& prefix, bool of_channels)
      : age_(prefix + "oldest_message_age_seconds", "gauge", "The age of the oldest message, or 0 without one.") {
    for (const Counter& counter : all_counters()) {
      if (of_channels && counter.kind != Counter::stock) continue;
      const char* type = counter.kind == Counter::total ? "counter" : "gauge";
      families_.emplace_back(&counter, Family(prefix + std::string(counter.metric), type, counter.help));
    }
  }

  void add(const std::string& labels, const pb::Counts& counts) {
    for (auto& [counter, family] : families_) family.add(labels, counter->in(counts));
    age_.add(labels, std::chrono::duration<double>(oldest_age(counts, Loop::current().now())).count());
  }

  void append_to(std::string& text) const {
    for (const auto& [counter, family] : families_) text += family.text();
    text += age_.text();
  }

 private:
  std::vector<std::pair<const Counter*, Family>> families_;
  Family age_;
};

struct Sample {
  QueuePtr queue;
  std::string name;
  std::optional<pb::Counts> counts;  // Empty if its shard did not answer.
  Selector channels;                 // What was counted.

  // Lower for a queue that an operator would sooner see: one that is down, then the fuller, then the older.
  [[nodiscard]] auto precedence() const {
    const std::uint64_t held = counts ? counts->ready() + counts->in_flight() + counts->delayed() : UINT64_MAX;
    return std::pair(UINT64_MAX - held, queue->id());
  }
};

class QueueScrape {
 public:
  QueueScrape(Broker& broker, const auth::Caller& caller, std::string_view prefix, Cancellation& cancellation)
      : broker_(broker), caller_(caller), prefix_(prefix), cancellation_(cancellation) {}

  Task<> add_queues(const std::vector<QueuePtr>& owners) {
    std::vector<Task<>> calls;
    for (const QueuePtr& owner : owners) {
      if (!owner->name().starts_with(prefix_)) continue;
      const std::optional<ChannelSet> visible = caller_.visible_channels(*owner);
      if (!visible) continue;
      for (QueuePtr& member : family_of(broker_.catalog(), owner)) {
        calls.push_back(visible->confined() ? add_channels(std::move(member), visible->granted())
                                            : add_queue(std::move(member)));
      }
    }
    if (!calls.empty()) co_await when_all(std::move(calls));
  }

  // Subscriptions have series of their own, but their dead-letter queues need a link.
  void link_subscriptions() {
    for (const QueuePtr& source : broker_.catalog().list("", "", queues_max, Catalog::Listed::subscriptions)) {
      const QueuePtr target = broker_.catalog().find(source->settings().dead_letter().queue_name());
      if (target && !omitted_sources_.contains(target->id()) && caller_.may(auth::inspecting, *source))
        omitted_sources_.emplace(target->id(), source);
    }
  }

  Task<> add_top_channels() {
    pb::RankChannels request;
    request.set_order(pb::RankChannels::BACKLOG);
    request.set_limit(channels_per_queue);
    std::uint64_t visits_left = channels_visited_max;
    for (const Sample& sample : fullest_) {
      if (sample.counts->channels() > visits_left) continue;
      visits_left -= sample.counts->channels();
      *request.mutable_selector() = sample.channels;
      try {
        const std::vector<pb::Counts> ranked = co_await broker_.rank_channels(sample.queue, request, cancellation_);
        for (const pb::Counts& counts : ranked) {
          channels_.add(label("queue", sample.name) + "," + label("channel", counts.channel()), counts);
        }
      } catch (const Refusal&) {
        if (cancellation_.cancelled()) throw;
      }
    }
  }

  [[nodiscard]] std::string text() const {
    Family up{"sluice_queue_up", "gauge", "Whether the queue's shards answered."};
    Figures queues{"sluice_queue_", false};
    Family ready_age{"sluice_queue_oldest_ready_message_age_seconds", "gauge",
                     "The age of the oldest ready message, or 0 without one."};
    for (const auto& [precedence, sample] : reported_) {
      const std::string labels = label("queue", sample.name);
      up.add(labels, sample.counts ? 1 : 0);
      if (!sample.counts) continue;
      queues.add(labels, *sample.counts);
      ready_age.add(labels,
                    std::chrono::duration<double>(oldest_ready_age(*sample.counts, Loop::current().now())).count());
    }
    std::string text = up.text() + dead_letter_links().text();
    if (omitted_ > 0) {
      text +=
          Family("sluice_omitted_queues", "gauge", "Queues that this scrape had no room for.").add("", omitted_).text();
    }
    queues.append_to(text);
    text += ready_age.text();
    channels_.append_to(text);
    return text;
  }

 private:
  Task<> add_queue(QueuePtr queue) {
    Sample sample{queue, public_name(broker_.catalog(), *queue)};
    if (sample.name.empty()) co_return;
    try {
      Selector everything;
      sample.counts = co_await broker_.count(queue, std::move(everything), true);
    } catch (const Refusal& refusal) {
      if (refusal.outcome() == pb::NO_SUCH_QUEUE) co_return;
    }
    keep_if_among_fullest(sample);
    const auto precedence = sample.precedence();
    reported_.emplace(precedence, std::move(sample));
    if (reported_.size() > queues_reported_max) omit(reported_.extract(std::prev(reported_.end())).mapped());
  }

  // The queue's own series would tell of other channels, so each grant is only ranked, as if it were a queue.
  Task<> add_channels(QueuePtr queue, std::vector<Selector> grants) {
    Sample sample{queue, public_name(broker_.catalog(), *queue)};
    if (sample.name.empty()) co_return;
    for (Selector& grant : grants) {
      sample.channels = std::move(grant);
      try {
        sample.counts = co_await broker_.count(queue, sample.channels);
      } catch (const Refusal&) {
        co_return;
      }
      keep_if_among_fullest(sample);
    }
  }

  void omit(const Sample& sample) {
    ++omitted_;
    if (const QueuePtr target = dead_letter_queue_of(sample)) omitted_sources_.try_emplace(target->id(), sample.queue);
  }

  [[nodiscard]] QueuePtr dead_letter_queue_of(const Sample& source) const {
    QueuePtr target = broker_.catalog().find(source.queue->settings().dead_letter().queue_name());
    return source.counts && target && caller_.may(auth::inspecting, *target) ? target : nullptr;
  }

  // Alerts know a dead-letter queue by its links, so one that is reported keeps a link to a source that is not.
  [[nodiscard]] Family dead_letter_links() const {
    Family links{"sluice_dead_letter_queue_info", "gauge", "The queue takes the dead letters of the source."};
    const auto link = [&](const Queue& target, const std::string& source) {
      const std::string name = public_name(broker_.catalog(), target);
      if (!name.empty() && !source.empty()) links.add(label("queue", name) + "," + label("source", source), 1);
    };
    for (const auto& [precedence, sample] : reported_) {
      if (const QueuePtr target = dead_letter_queue_of(sample)) link(*target, sample.name);
      const auto source = omitted_sources_.find(sample.queue->id());
      if (source != omitted_sources_.end()) link(*sample.queue, public_name(broker_.catalog(), *source->second));
    }
    return links;
  }

  void keep_if_among_fullest(const Sample& sample) {
    if (!sample.counts || sample.counts->channels() == 0) return;
    const auto backlog = [](const Sample& one) { return one.counts->ready(); };
    fullest_.insert(std::ranges::upper_bound(fullest_, backlog(sample), std::greater<>(), backlog), sample);
    if (fullest_.size() > ranked_queues_max) fullest_.pop_back();
  }

  Broker& broker_;
  const auth::Caller& caller_;
  std::string_view prefix_;
  Cancellation& cancellation_;
  std::map<std::pair<std::uint64_t, QueueId>, Sample> reported_;  // By precedence.
  std::uint64_t omitted_ = 0;
  std::map<QueueId, QueuePtr> omitted_sources_;  // One for each dead-letter queue that has any.
  Figures channels_{"sluice_channel_", true};
  std::vector<Sample> fullest_;
};

}  // namespace

Task<std::string> queue_series(Broker& broker, const auth::Caller& caller, std::string prefix,
                               Cancellation& cancellation) {
  QueueScrape scrape(broker, caller, prefix, cancellation);
  co_await broker.walk_queues(std::bind_front(&QueueScrape::add_queues, &scrape), cancellation);
  scrape.link_subscriptions();
  co_await scrape.add_top_channels();
  co_return scrape.text();
}

}  // namespace sluice::metrics
