#include "api/admin/search.h"

#include <algorithm>

#include "base/text.h"
#include "model/notification.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t messages_per_unbounded_step = 10;  // Release 1 cannot limit a peek by its bytes.

// Each step waits for its shard's next commit, so smaller ones would make a search slow beside any traffic.
constexpr std::uint32_t sifted_per_step = 1000;
constexpr std::uint32_t bytes_per_step = 1 << 20;

// A publisher may give each protocol a text of its own.
void choose_variant(const Queue& queue, pb::Body& body) {
  if (body.notification().variants().empty()) return;
  body.set_text(std::string(text_for(body, queue.definition().subscription().protocol())));
}

}  // namespace

Search::Search(const Call& call, std::vector<QueuePtr> queues, const Criteria& criteria, pb::Peek like)
    : call_(call), queues_(std::move(queues)), criteria_(criteria), like_(std::move(like)) {
  if (!call.text("after").empty()) read_cursor(call.text("after"));
}

// PARTITION.SEQUENCE in the first queue, and QUEUE:PARTITION.SEQUENCE in a later one.
void Search::read_cursor(std::string_view text) {
  std::string_view rest = text;
  if (text.find(':') != std::string_view::npos) {
    const auto id = parse_number<QueueId>(take_piece(rest, ':')).value_or(0);
    queue_ = std::ranges::find(queues_, id, &Queue::id) - queues_.begin();
  }
  const auto partition = parse_number<std::uint32_t>(take_piece(rest, '.'));
  const auto sequence = parse_number<Sequence>(rest);
  if (ended() || !partition || !sequence || *partition >= queues_[queue_]->partitions())
    throw aws::invalid_parameter("after", text, "It must be the `next` of an earlier answer.");
  after_ = {*partition, *sequence};
}

std::string Search::next() const {
  const std::string within = fmt::format("{}.{}", after_.partition, after_.sequence);
  return queue_ == 0 ? within : fmt::format("{}:{}", queues_[queue_]->id(), within);
}

Task<std::vector<Found>> Search::step(std::uint32_t wanted) {
  if (call_.request.cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
  const QueuePtr queue = queues_[queue_];
  Peeked peeked;
  if (criteria_.empty()) {
    pb::Peek peek = like_;
    peek.set_after(after_.sequence);
    const bool bounds_bytes = call_.broker.catalog().format_level() >= on_call_level;
    peek.set_limit(bounds_bytes ? wanted : std::min(wanted, messages_per_unbounded_step));
    if (bounds_bytes) peek.set_bytes_max(bytes_per_step);
    peeked = co_await call_.broker.peek(queue, after_.partition, std::move(peek), call_.request.answer_room);
  } else {
    peeked = co_await sift(wanted);
  }
  std::vector<Found> found;
  found.reserve(peeked.messages.size());
  for (Delivery& message : peeked.messages) {
    choose_variant(*queue, message.body);
    found.push_back({queue, {after_.partition, sequence_of(message.local_id)}, std::move(message)});
  }
  advance(peeked);
  if (criteria_.by_id() && !found.empty() && !queues_.front()->is_topic()) queue_ = queues_.size();
  co_return found;
}

// Reads many bodies to pick the matches, and then reads those again: explaining every message would cost too much.
Task<Peeked> Search::sift(std::uint32_t wanted) {
  pb::Peek scan = like_;
  scan.set_explain(false);
  scan.set_after(after_.sequence);
  scan.set_limit(sifted_per_step);
  scan.set_bytes_max(bytes_per_step);
  AnswerRoom room(call_.broker.memory().buffers);
  Peeked scanned = co_await call_.broker.peek(queues_[queue_], after_.partition, std::move(scan), &room);

  pb::Peek matches = like_;
  matches.set_limit(wanted);
  Sequence resume_after = scanned.after;
  for (Delivery& message : scanned.messages) {
    if (std::cmp_equal(matches.sequences_size(), wanted)) {
      resume_after = sequence_of(message.local_id) - 1;
      break;
    }
    ++searched_;
    choose_variant(*queues_[queue_], message.body);
    if (criteria_.met_by(call_.broker.catalog(), message)) matches.add_sequences(sequence_of(message.local_id));
  }
  scanned.messages.clear();
  room.clear();

  Peeked shown;
  if (!matches.sequences().empty())
    shown =
        co_await call_.broker.peek(queues_[queue_], after_.partition, std::move(matches), call_.request.answer_room);
  if (!shown.short_of_room) shown.after = resume_after;
  shown.unreadable = scanned.unreadable;
  co_return shown;
}

void Search::advance(const Peeked& step) {
  after_.sequence = step.after;
  unreadable_ += step.unreadable;
  short_of_room_ = step.short_of_room;
  if (short_of_room_ || step.after != 0 || ++after_.partition < queues_[queue_]->partitions()) return;
  after_ = {};
  ++queue_;
}

std::string position_of(Place place) { return fmt::format("{}.{}", place.partition, place.sequence - 1); }

Task<std::optional<Delivery>> look_at(Broker& broker, QueuePtr queue, Place place) {
  pb::Peek peek;
  peek.add_sequences(place.sequence);
  peek.set_limit(1);
  peek.set_explain(true);
  AnswerRoom room(broker.memory().buffers);
  Peeked peeked = co_await broker.peek(std::move(queue), place.partition, std::move(peek), &room);
  if (peeked.messages.empty()) co_return std::nullopt;
  co_return std::move(peeked.messages.front());
}

}  // namespace sluice::admin
