// The figures of queues, and of their top channels.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "admin/names.h"
#include "base/await.h"
#include "metrics/family.h"
#include "metrics/series.h"

namespace sluice::metrics {
namespace {

constexpr std::size_t queues_per_step = 250;  // A scrape gives up its loop, and the shards, after this many.

// Users choose channels' ids, so these bound both the series and the work of ranking them.
constexpr std::size_t ranked_queues_max = 20;
constexpr std::uint32_t channels_per_queue = 5;
constexpr std::uint64_t channels_visited_max = 250'000;

struct Figure {
  std::string_view name;
  std::string_view help;
  std::uint64_t (pb::Counts::*read)() const;
};

// What queues and channels both have comes first.
constexpr std::size_t channel_figure_count = 4;
constexpr auto figures = std::to_array<Figure>({
    {"ready_messages", "Messages that wait for a consumer.", &pb::Counts::ready},
    {"in_flight_messages", "Messages received and not yet deleted.", &pb::Counts::in_flight},
    {"delayed_messages", "Messages that are not yet due.", &pb::Counts::delayed},
    {"stored_bytes", "The size of the messages held.", &pb::Counts::bytes},
    {"channels", "Channels that hold a message.", &pb::Counts::channels},
    {"parked_polls", "Long polls that wait for a message.", &pb::Counts::parked_polls},
    {"sent_messages_total", "Messages sent, dead-lettered or redriven to the queue.", &pb::Counts::sent},
    {"received_messages_total", "Deliveries, repeated ones included.", &pb::Counts::received},
    {"deleted_messages_total", "Messages that consumers deleted.", &pb::Counts::deleted},
    {"empty_receives_total", "Receives that returned nothing.", &pb::Counts::empty_receives},
});

// The first few figures, and the age, under one prefix.
class Figures {
 public:
  Figures(const std::string& prefix, std::size_t count)
      : age_(prefix + "oldest_message_age_seconds", "gauge", "The age of the oldest message, or 0 without one.") {
    for (std::size_t index = 0; index < count; ++index) {
      const Figure& figure = figures.at(index);
      families_.emplace_back(prefix + std::string(figure.name), figure.name.ends_with("_total") ? "counter" : "gauge",
                             figure.help);
    }
  }

  void add(const std::string& labels, const pb::Counts& counts) {
    for (std::size_t index = 0; index < families_.size(); ++index) {
      families_[index].add(labels, (counts.*figures.at(index).read)());
    }
    const std::int64_t age =
        counts.oldest_sent_at() == 0 ? 0 : to_millis(Loop::current().now()) - counts.oldest_sent_at();
    age_.add(labels, static_cast<double>(std::max<std::int64_t>(age, 0)) / 1000);
  }

  void append_to(std::string& text) const {
    for (const Family& family : families_) text += family.text();
    text += age_.text();
  }

 private:
  std::vector<Family> families_;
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
      for (QueuePtr& member : admin::family_of(broker_.catalog(), owner)) calls.push_back(add_queue(std::move(member)));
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
    channels_.append_to(text);
    return text;
  }

 private:
  Task<> add_queue(QueuePtr queue) {
    const std::string name = admin::public_name(broker_.catalog(), *queue);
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
    add_dead_letter_link(*queue, name);
    keep_if_among_fullest(std::move(sample));
  }

  void add_dead_letter_link(const Queue& source, const std::string& name) {
    const QueuePtr target = broker_.catalog().find(source.settings().dead_letter().queue_name());
    if (!target || !caller_.may(auth::inspecting, *target)) return;
    dead_letters_.add(label("queue", admin::public_name(broker_.catalog(), *target)) + "," + label("source", name), 1);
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
  Figures queues_{"sluice_queue_", figures.size()};
  Figures channels_{"sluice_channel_", channel_figure_count};
  std::vector<Sample> fullest_;
};

}  // namespace

Task<std::string> queue_series(Broker& broker, const auth::Caller& caller, Cancellation& cancellation) {
  QueueScrape scrape(broker, caller, cancellation);
  for (std::string after; !cancellation.cancelled();) {
    const std::vector<QueuePtr> step = broker.catalog().list("", after, queues_per_step);
    co_await scrape.add_queues(step);
    if (step.size() < queues_per_step) {
      co_await scrape.add_top_channels();
      co_return scrape.text();
    }
    after = step.back()->name();
    co_await sleep_for(Millis{0}, cancellation);
  }
  throw Refusal(pb::UNAVAILABLE);
}

}  // namespace sluice::metrics
