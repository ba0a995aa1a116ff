// A quorum queue of RabbitMQ, over AMQP 0-9-1, used as its manual advises. A send waits for its confirms. Messages are
// pushed to each connection's consumer, and their acknowledgement goes out with the next send, and has no answer.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "bench/load/load.h"
#include "bench/load/peer.h"
#include "bench/load/send_request.h"

namespace sluice::bench {
namespace {

// A class's number, and a method's in it.
enum class Method : std::uint32_t {
  start_ok = 10 << 16 | 11,
  tune_ok = 10 << 16 | 31,
  open = 10 << 16 | 40,
  close = 10 << 16 | 50,
  open_channel = 20 << 16 | 10,
  close_channel = 20 << 16 | 40,
  declare_queue = 50 << 16 | 10,
  declare_queue_ok = 50 << 16 | 11,
  delete_queue = 50 << 16 | 40,
  delete_queue_ok = 50 << 16 | 41,
  prefetch = 60 << 16 | 10,
  consume = 60 << 16 | 20,
  publish = 60 << 16 | 40,
  deliver = 60 << 16 | 60,
  ack = 60 << 16 | 80,
  nack = 60 << 16 | 120,
  select_confirms = 85 << 16 | 10,
};

enum FrameKind : std::uint8_t { method_frame = 1, header_frame = 2, body_frame = 3 };

constexpr std::size_t frame_head_bytes = 7;
constexpr std::size_t frame_bytes_max = 128 << 10;
constexpr std::size_t prefetched_batches = 4;

std::string big_endian(std::uint64_t number, std::size_t bytes) {
  std::string text(bytes, '\0');
  for (; bytes > 0; number >>= 8) text[--bytes] = static_cast<char>(number);
  return text;
}

std::uint64_t take_big_endian(std::string_view& text, std::size_t bytes) {
  if (text.size() < bytes) throw std::runtime_error("the endpoint's reply is not AMQP");
  std::uint64_t number = 0;
  for (const unsigned char byte : text.substr(0, bytes)) number = number << 8 | byte;
  text.remove_prefix(bytes);
  return number;
}

std::string short_text(std::string_view text) { return big_endian(text.size(), 1).append(text); }
std::string long_text(std::string_view text) { return big_endian(text.size(), 4).append(text); }

std::string amqp_frame(FrameKind kind, std::string_view payload, std::uint16_t channel = 1) {
  return big_endian(kind, 1) + big_endian(channel, 2) + long_text(payload) + '\xCE';
}

std::string amqp_call(Method method, const std::string& arguments, std::uint16_t channel = 1) {
  return amqp_frame(method_frame, big_endian(static_cast<std::uint32_t>(method), 4) + arguments, channel);
}

const std::string reserved_field = big_endian(0, 2);
const std::string no_flags = big_endian(0, 1);

// The whole handshake at once, as RabbitMQ's default user, which may connect only from its own machine.
std::string amqp_greeting() {
  using namespace std::string_literals;
  return "AMQP\0\0\x09\x01"s +
         amqp_call(Method::start_ok,
                   long_text("") + short_text("PLAIN") + long_text("\0guest\0guest"s) + short_text("en_US"), 0) +
         amqp_call(Method::tune_ok, big_endian(1, 2) + big_endian(frame_bytes_max, 4) + big_endian(0, 2), 0) +
         amqp_call(Method::open, short_text("/") + short_text("") + no_flags, 0) +
         amqp_call(Method::open_channel, short_text(""));
}

std::string make_publishes(const Plan& plan) {
  const std::string body = make_body(plan.body_bytes);
  const std::string persistent = big_endian(0x1000, 2) + big_endian(2, 1);
  std::string publish =
      amqp_call(Method::publish, reserved_field + short_text("") + short_text(plan.queue) + no_flags) +
      amqp_frame(header_frame, big_endian(60 << 16, 4) + big_endian(body.size(), 8) + persistent);
  constexpr std::size_t part_bytes = frame_bytes_max - frame_head_bytes - 1;
  for (std::size_t at = 0; at < body.size(); at += part_bytes)
    publish += amqp_frame(body_frame, std::string_view(body).substr(at, part_bytes));
  std::string all;
  for (std::size_t count = 0; count < plan.batch; ++count) all += publish;
  return all;
}

// Calls `on_method` for each whole method in the bytes so far, and throws if the server refuses anything.
class AmqpReader {
 public:
  template <class OnMethod>
  void read(std::string_view bytes, OnMethod on_method) {
    std::string_view rest = unread_.append(bytes);
    while (rest.size() > frame_head_bytes) {
      std::string_view frame = rest;
      const std::uint64_t kind = take_big_endian(frame, 3) >> 16;
      if (kind > 8) throw std::runtime_error("the endpoint's reply is not AMQP");
      const std::uint64_t size = take_big_endian(frame, 4);
      if (frame.size() <= size) break;
      rest = frame.substr(size + 1);
      if (kind != method_frame) continue;
      std::string_view arguments = frame.substr(0, size);
      const auto method = static_cast<Method>(take_big_endian(arguments, 4));
      if (method == Method::nack) throw std::runtime_error("a send failed: the queue refused it");
      if (method == Method::close || method == Method::close_channel) {
        const std::uint64_t reason_bytes = take_big_endian(arguments, 3) & 0xFF;
        throw std::runtime_error(fmt::format("the endpoint refused: {}", arguments.substr(0, reason_bytes)));
      }
      on_method(method, arguments);
    }
    unread_.erase(0, unread_.size() - rest.size());
  }

 private:
  std::string unread_;
};

class AmqpConversation final : public Conversation {
 public:
  AmqpConversation(const Plan& plan, const std::string& publishes)
      : batch_(plan.batch),
        publishes_(publishes),
        owed_(amqp_greeting() + amqp_call(Method::select_confirms, no_flags)) {
    if (plan.fill != 0) return;
    owed_ += amqp_call(Method::prefetch, big_endian(0, 4) + big_endian(prefetched_batches * batch_, 2) + no_flags);
    owed_ +=
        amqp_call(Method::consume, reserved_field + short_text(plan.queue) + short_text("") + no_flags + long_text(""));
  }

  std::string_view send_batch() override {
    for (std::size_t count = 0; count < batch_; ++count) unconfirmed_.push_back(++published_);
    request_.assign(owed_).append(publishes_);
    owed_.clear();
    return request_;
  }

  std::string_view receive(std::size_t messages_max) override {
    taken_ = std::min<std::size_t>(messages_max, delivered_ - acknowledged_);
    return {};
  }

  // Deliveries are numbered from 1, and this acknowledges all up to one.
  std::string_view delete_received() override {
    owed_ += amqp_call(Method::ack, big_endian(acknowledged_ += taken_, 8) + big_endian(1, 1));
    return {};
  }

  [[nodiscard]] std::size_t handled_without_request(std::size_t /*asked*/) const override { return taken_; }

  std::optional<Reply> read(Operation /*operation*/, std::string_view bytes) override {
    reader_.read(bytes, [this](Method method, std::string_view arguments) {
      if (method == Method::deliver) ++delivered_;
      if (method != Method::ack) return;
      const std::uint64_t confirmed = take_big_endian(arguments, 8);
      const bool and_earlier = take_big_endian(arguments, 1) != 0;
      std::erase_if(unconfirmed_,
                    [&](std::uint64_t each) { return and_earlier ? each <= confirmed : each == confirmed; });
    });
    return unconfirmed_.empty() ? std::optional(Reply{batch_}) : std::nullopt;
  }

 private:
  std::size_t batch_;
  const std::string& publishes_;
  std::string owed_;  // It goes before the next send.
  std::string request_;
  AmqpReader reader_;
  std::deque<std::uint64_t> unconfirmed_;
  std::uint64_t published_ = 0;
  std::uint64_t delivered_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::size_t taken_ = 0;
};

class AmqpPeer final : public Peer {
 public:
  explicit AmqpPeer(const Plan& plan) : plan_(plan), publishes_(make_publishes(plan)) {
    const std::string durable = big_endian(2, 1);
    const std::string quorum = long_text(short_text("x-queue-type") + 'S' + long_text("quorum"));
    call(Method::declare_queue, durable + quorum, Method::declare_queue_ok);
  }

  std::unique_ptr<Conversation> converse(std::size_t /*connection*/) override {
    return std::make_unique<AmqpConversation>(plan_, publishes_);
  }

  void delete_queue() override { call(Method::delete_queue, no_flags, Method::delete_queue_ok); }

 private:
  void call(Method method, const std::string& arguments, Method answer) const {
    AmqpReader reader;
    bool answered = false;
    const std::string request =
        amqp_greeting() + amqp_call(method, reserved_field + short_text(plan_.queue) + arguments);
    round_trip(plan_.endpoint, request, [&](std::string_view bytes) {
      reader.read(bytes, [&](Method each, std::string_view) { answered |= each == answer; });
      return answered;
    });
  }

  const Plan& plan_;
  const std::string publishes_;
};

}  // namespace

std::unique_ptr<Peer> open_amqp_peer(const Plan& plan) { return std::make_unique<AmqpPeer>(plan); }

}  // namespace sluice::bench
