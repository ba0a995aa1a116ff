#include "bench/load/load.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <deque>
#include <future>
#include <stdexcept>
#include <vector>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <fmt/format.h>

namespace sluice::bench {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Tcp = asio::ip::tcp;
using Addresses = Tcp::resolver::results_type;
using Error = boost::system::error_code;

constexpr std::chrono::seconds reply_wait_max = 30s;
constexpr std::size_t read_buffer_bytes = 32 << 10;

Clock::duration from_seconds(double seconds) {
  return std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
}

Addresses resolve(const Endpoint& endpoint) {
  asio::io_context io;
  Error error;
  Addresses addresses = Tcp::resolver(io).resolve(endpoint.host, endpoint.port, Tcp::resolver::numeric_service, error);
  if (error) throw std::runtime_error(fmt::format("cannot resolve {}: {}", endpoint.host, error.message()));
  return addresses;
}

[[noreturn]] void throw_silent(const Endpoint& endpoint) {
  throw std::runtime_error(fmt::format("{} did not answer within {} s", endpoint.authority, reply_wait_max.count()));
}

// A socket with one request at a time, which connects when it must. Failures are thrown from the io_context.
class Link {
 public:
  using OnBytes = std::function<bool(std::string_view)>;  // True when the reply is whole.

  Link(asio::io_context& io, const Endpoint& endpoint, const Addresses& addresses, OnBytes on_bytes)
      : endpoint_(endpoint), addresses_(addresses), on_bytes_(std::move(on_bytes)), socket_(io.get_executor()) {}

  void request(std::string_view bytes) {
    if (!socket_.is_open()) return connect_and_request(bytes);
    asio::async_write(socket_, asio::buffer(bytes), [this](Error error, std::size_t) {
      check(error, "lost the connection to");
      read_reply();
    });
  }

  void close() { socket_.close(); }

 private:
  void connect_and_request(std::string_view bytes) {
    asio::async_connect(socket_, addresses_, [this, bytes](Error error, const Tcp::endpoint&) {
      check(error, "cannot connect to");
      socket_.set_option(Tcp::no_delay(true));
      request(bytes);
    });
  }

  void read_reply() {
    socket_.async_read_some(asio::buffer(buffer_), [this](Error error, std::size_t size) {
      check(error, "lost the connection to");
      if (!on_bytes_({buffer_.data(), size})) read_reply();
    });
  }

  void check(Error error, std::string_view what) const {
    if (error) throw std::runtime_error(fmt::format("{} {}: {}", what, endpoint_.authority, error.message()));
  }

  const Endpoint& endpoint_;
  const Addresses& addresses_;
  OnBytes on_bytes_;
  asio::basic_stream_socket<Tcp, asio::io_context::executor_type> socket_;
  std::vector<char> buffer_ = std::vector<char>(read_buffer_bytes);
};

// What the threads of one run share.
struct Run {
  const Plan& plan;
  Peer& peer;
  Addresses addresses;
  Clock::time_point started;
  Clock::time_point measured_from;
  Clock::time_point measured_until;
  std::atomic<std::size_t> filled = 0;
  std::atomic<bool> abandoned = false;
  std::atomic<std::uint64_t> deleted = 0;  // For progress, so warm-up included.
};

// One connection's rounds. A round receives as many messages as it sent, so no backlog builds up.
class Client {
 public:
  Client(asio::io_context& io, Run& run, std::size_t index, Measurement& measurement)
      : run_(run),
        measurement_(measurement),
        conversation_(run.peer.converse(index)),
        link_(io, run.plan.endpoint, run.addresses, [this](std::string_view bytes) { return read(bytes); }),
        pause_(io),
        due_(run.started + time_for(index)) {
    begin_round(run.started);
  }

  [[nodiscard]] bool is_stalled() const { return awaiting_ && Clock::now() - written_at_ > reply_wait_max; }

 private:
  // The time that this many rounds take at the plan's rate.
  [[nodiscard]] Clock::duration time_for(std::size_t rounds) const {
    return from_seconds(run_.plan.rate == 0 ? 0 : static_cast<double>(rounds * run_.plan.batch) / run_.plan.rate);
  }

  void begin_round(Clock::time_point now) {
    const Plan& plan = run_.plan;
    if (std::max(now, due_) >= run_.measured_until || run_.abandoned) return;
    if (plan.fill != 0 && run_.filled.fetch_add(plan.batch) >= plan.fill) return;
    if (plan.rate == 0) return start(Operation::send, plan.batch, conversation_->send_batch());
    pause_.expires_at(due_);
    pause_.async_wait([this](Error) {
      start(Operation::send, run_.plan.batch, conversation_->send_batch());
      // Measure from when the send was due, so that a stall counts against every send that it delayed.
      requested_at_ = std::exchange(due_, due_ + time_for(run_.plan.connections));
    });
  }

  void start(Operation operation, std::size_t messages, std::string_view request) {
    operation_ = operation;
    requested_at_ = written_at_ = Clock::now();
    if (request.empty()) {
      const std::size_t handled = conversation_->handled_without_request(messages);
      if (operation != Operation::send) record(handled, requested_at_);
      return advance(handled, requested_at_);
    }
    requested_messages_ = messages;
    awaiting_ = true;
    link_.request(request);
  }

  bool read(std::string_view bytes) {
    const std::optional<Reply> reply = conversation_->read(operation_, bytes);
    if (!reply) return false;
    const Clock::time_point now = Clock::now();
    awaiting_ = false;
    check_count(reply->messages);
    record(reply->messages, now);
    if (reply->closes_connection) link_.close();
    advance(reply->messages, now);
    return true;
  }

  void check_count(std::size_t messages) const {
    if (messages == requested_messages_ || (operation_ == Operation::receive && messages < requested_messages_)) return;
    throw std::runtime_error(fmt::format("the reply to a {} of {} messages accounts for {}",
                                         operation_names[static_cast<std::size_t>(operation_)], requested_messages_,
                                         messages));
  }

  void record(std::size_t messages, Clock::time_point now) {
    const std::size_t deleted = operation_ == Operation::remove || run_.plan.fill != 0 ? messages : 0;
    if (deleted > 0) run_.deleted.fetch_add(deleted, std::memory_order_relaxed);
    if (now < run_.measured_from || now >= run_.measured_until) return;
    measurement_.messages += deleted;
    measurement_.latencies[static_cast<std::size_t>(operation_)].record(
        std::chrono::duration_cast<std::chrono::microseconds>(now - requested_at_));
  }

  void advance(std::size_t messages, Clock::time_point now) {
    switch (operation_) {
      case Operation::send: unreceived_ = run_.plan.fill == 0 ? messages : 0; break;
      case Operation::receive:
        // The receive was a long poll, so if it is empty, another consumer took the remaining messages.
        unreceived_ = messages > 0 ? unreceived_ - messages : 0;
        if (messages > 0) return start(Operation::remove, messages, conversation_->delete_received());
        break;
      case Operation::remove: break;
    }
    if (unreceived_ > 0) return start(Operation::receive, unreceived_, conversation_->receive(unreceived_));
    begin_round(now);
  }

  Run& run_;
  Measurement& measurement_;
  std::unique_ptr<Conversation> conversation_;
  Link link_;
  asio::steady_timer pause_;
  Clock::time_point due_;
  Operation operation_ = Operation::send;
  std::size_t requested_messages_ = 0;
  Clock::time_point requested_at_;
  Clock::time_point written_at_;
  std::size_t unreceived_ = 0;
  bool awaiting_ = false;
};

Measurement run_thread(Run& run, std::size_t thread) try {
  asio::io_context io(1);
  Measurement measurement;
  std::deque<Client> clients;
  for (std::size_t index = thread; index < run.plan.connections; index += run.plan.threads) {
    clients.emplace_back(io, run, index, measurement);
  }
  while (!io.stopped()) {
    io.run_for(1s);
    if (std::ranges::any_of(clients, &Client::is_stalled)) throw_silent(run.plan.endpoint);
  }
  return measurement;
} catch (...) {
  run.abandoned = true;
  throw;
}

// Prints the rate once a second.
class Progress {
 public:
  explicit Progress(const Run& run) : run_(run), shown_at_(run.started) {}

  void show_if_due() {
    const Clock::time_point now = Clock::now();
    if (now - run_.started < elapsed_ + 1s) return;
    elapsed_ = std::chrono::floor<std::chrono::seconds>(now - run_.started);
    const std::uint64_t deleted = run_.deleted;
    const double rate =
        static_cast<double>(deleted - shown_deleted_) / std::chrono::duration<double>(now - shown_at_).count();
    fmt::print(stderr, "{:>4} s {:>9.0f} messages a second{}\n", elapsed_.count(), rate,
               run_.started + elapsed_ <= run_.measured_from ? " (warming up)" : "");
    shown_at_ = now;
    shown_deleted_ = deleted;
  }

 private:
  const Run& run_;
  std::chrono::seconds elapsed_{};
  Clock::time_point shown_at_;
  std::uint64_t shown_deleted_ = 0;
};

}  // namespace

Measurement run_load(const Plan& plan, Peer& peer) {
  Run run{.plan = plan, .peer = peer, .addresses = resolve(plan.endpoint), .started = Clock::now()};
  run.measured_from = run.started + from_seconds(plan.fill == 0 ? plan.warmup_seconds : 0);
  run.measured_until =
      plan.fill == 0 ? run.measured_from + from_seconds(plan.duration_seconds) : Clock::time_point::max();

  asio::io_context signal_io;
  asio::signal_set signals(signal_io, SIGINT, SIGTERM);
  signals.async_wait([&](Error, int) {
    run.abandoned = true;
    signals.clear();  // A second signal ends the process at once.
  });

  std::vector<std::future<Measurement>> threads(plan.threads);
  for (std::size_t thread = 0; thread < plan.threads; ++thread) {
    threads[thread] = std::async(std::launch::async, run_thread, std::ref(run), thread);
  }
  Progress progress(run);
  Measurement total;
  for (auto& thread : threads) {
    while (thread.wait_for(50ms) != std::future_status::ready) {
      signal_io.poll();
      progress.show_if_due();
    }
    const Measurement part = thread.get();
    total.messages += part.messages;
    for (std::size_t index = 0; index < part.latencies.size(); ++index)
      total.latencies[index].add(part.latencies[index]);
  }
  if (run.abandoned) throw std::runtime_error("interrupted");
  total.elapsed = Clock::now() - run.started;
  return total;
}

void round_trip(const Endpoint& endpoint, std::string_view request, const std::function<bool(std::string_view)>& read) {
  const Addresses addresses = resolve(endpoint);
  asio::io_context io(1);
  Link link(io, endpoint, addresses, read);
  link.request(request);
  io.run_for(reply_wait_max);
  if (!io.stopped()) throw_silent(endpoint);
}

}  // namespace sluice::bench
