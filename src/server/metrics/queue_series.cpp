// Metrics for queues, and for their channels with the largest backlogs.

#include <utility>
#include <vector>

#include "async/await.h"
#include "catalog/relatives.h"
#include "model/counters.h"
#include "server/metrics/series.h"

namespace sluice::metrics {
namespace {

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
  std::string labels;
  pb::Counts counts;
};

class QueueScrape {
 public:
  QueueScrape(Broker& broker, const auth::Caller& caller, Cancellation& cancellation)
      : broker_(broker), caller_(caller), cancellation_(cancellation) {}

  Task<> add_queues(const std::vector<QueuePtr>& owners) {
    std::vector<Task<>> calls;
    for (const QueuePtr& owner : owners) {
      if (!caller_.may(auth::inspecting, *owner)) continue;
      for (QueuePtr& member : family_of(broker_.catalog(), owner)) calls.push_back(add_queue(std::move(member)));
    }
    if (!calls.empty()) co_await when_all(std::move(calls));
  }

  Task<> add_top_channels() {
    pb::RankChannels request;
    request.set_order(pb::RankChannels::BACKLOG);
    request.set_limit(channels_per_queue);
    std::uint64_t visits_left = channels_visited_max;
    for (const Sample& sample : fullest_) {
      if (sample.counts.channels() > visits_left) continue;
      visits_left -= sample.counts.channels();
      try {
        const std::vector<pb::Counts> ranked = co_await broker_.rank_channels(sample.queue, request, cancellation_);
        for (const pb::Counts& counts : ranked) {
          channels_.add(sample.labels + "," + label("channel", counts.channel()), counts);
        }
      } catch (const Refusal&) {
        if (cancellation_.cancelled()) throw;
      }
    }
  }

  [[nodiscard]] std::string text() const {
    std::string text = up_.text() + dead_letters_.text();
    queues_.append_to(text);
    text += ready_age_.text();
    channels_.append_to(text);
    return text;
  }

 private:
  Task<> add_queue(QueuePtr queue) {
    const std::string name = public_name(broker_.catalog(), *queue);
    if (name.empty()) co_return;
    Sample sample{queue, label("queue", name)};
    try {
      Selector everything;
      sample.counts = co_await broker_.count(queue, std::move(everything));
    } catch (const Refusal& refusal) {
      if (refusal.outcome() != pb::NO_SUCH_QUEUE) up_.add(sample.labels, 0);
      co_return;
    }
    up_.add(sample.labels, 1);
    queues_.add(sample.labels, sample.counts);
    ready_age_.add(sample.labels,
                   std::chrono::duration<double>(oldest_ready_age(sample.counts, Loop::current().now())).count());
    add_dead_letter_link(*queue, name);
    keep_if_among_fullest(std::move(sample));
  }

  void add_dead_letter_link(const Queue& source, const std::string& name) {
    const QueuePtr target = broker_.catalog().find(source.settings().dead_letter().queue_name());
    if (!target || !caller_.may(auth::inspecting, *target)) return;
    dead_letters_.add(label("queue", public_name(broker_.catalog(), *target)) + "," + label("source", name), 1);
  }

  void keep_if_among_fullest(Sample sample) {
    if (sample.counts.channels() == 0) return;
    const auto backlog = [](const Sample& one) { return one.counts.ready(); };
    const auto place = std::ranges::upper_bound(fullest_, backlog(sample), std::greater<>(), backlog);
    fullest_.insert(place, std::move(sample));
    if (fullest_.size() > ranked_queues_max) fullest_.pop_back();
  }

  Broker& broker_;
  const auth::Caller& caller_;
  Cancellation& cancellation_;
  Family up_{"sluice_queue_up", "gauge", "Whether the queue's shards answered."};
  Family dead_letters_{"sluice_dead_letter_queue_info", "gauge", "The queue takes the dead letters of the source."};
  Family ready_age_{"sluice_queue_oldest_ready_message_age_seconds", "gauge",
                    "The age of the oldest ready message, or 0 without one."};
  Figures queues_{"sluice_queue_", false};
  Figures channels_{"sluice_channel_", true};
  std::vector<Sample> fullest_;
};

}  // namespace

Task<std::string> queue_series(Broker& broker, const auth::Caller& caller, Cancellation& cancellation) {
  QueueScrape scrape(broker, caller, cancellation);
  co_await broker.walk_queues(std::bind_front(&QueueScrape::add_queues, &scrape), cancellation);
  co_await scrape.add_top_channels();
  co_return scrape.text();
}

}  // namespace sluice::metrics
