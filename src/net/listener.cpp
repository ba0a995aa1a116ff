#include "net/listener.h"

#include <cstdint>
#include <future>
#include <stdexcept>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fmt/format.h>
#include <fmt/ostream.h>

#include "base/check.h"
#include "net/authority.h"
#include "telemetry/log.h"

namespace sluice::net {
namespace {

using boost::asio::ip::tcp;

constexpr int accepts_per_turn_max = 16;
constexpr Millis accept_retry_delay{50};
constexpr Millis accept_warning_interval = Seconds{60};

std::shared_ptr<Capacity> capacity_of(const Admission& admission) {
  if (admission.capacity) return admission.capacity;
  auto memory = std::make_shared<MemoryBudget>();
  memory->buffers.set_limit(admission.buffer_bytes_max);
  return std::make_shared<Capacity>(std::move(memory), admission.connections_max);
}

FileDescriptor listen_on(const std::string& address, tcp::endpoint& bound) {
  const auto failure = [&](std::string_view cause) {
    return std::runtime_error(fmt::format("Cannot listen on {}: {}", address, cause));
  };
  const std::optional<Authority> authority = parse_authority(address);
  if (!authority || !authority->port) throw failure("expected host:port, such as 127.0.0.1:9324 or [::1]:9324");
  try {
    boost::asio::io_context context;
    const auto found = tcp::resolver(context).resolve(authority->host, std::to_string(*authority->port),
                                                      tcp::resolver::numeric_service);
    tcp::acceptor acceptor(context, found.begin()->endpoint());
    acceptor.non_blocking(true);
    bound = acceptor.local_endpoint();
    return FileDescriptor(acceptor.release());
  } catch (const boost::system::system_error& error) {
    throw failure(error.code().message());
  }
}

}  // namespace

// Accepts on the first loop, and assigns connections to the loops round-robin.
class Listener::Acceptor {
 public:
  Acceptor(std::vector<EventLoop*> loops, const std::string& address, const Admission& admission)
      : loops_(std::move(loops)),
        tls_(admission.tls),
        capacity_(capacity_of(admission)),
        listening_(listen_on(address, endpoint_)) {}

  [[nodiscard]] const tcp::endpoint& endpoint() const { return endpoint_; }

  void start(const Opener& open) {
    require(groups_.empty());
    for (EventLoop* loop : loops_) groups_.push_back(std::make_unique<Connections>(*loop, open, tls_, *capacity_));
    home().post([this] {
      home().poller().watch(listening_.number(), EPOLLIN | EPOLLET, &on_ready_);
      accept();
    });
  }

  void stop() {
    if (groups_.empty()) return;
    home().post([this] {
      home().poller().unwatch(listening_.number(), &on_ready_);
      listening_.close();
      resume();
    });
    accepting_ended_.get_future().wait();
    wait_for_loops();

    std::vector<std::future<void>> closed;
    closed.reserve(groups_.size());
    for (const auto& group : groups_) closed.push_back(group->stop());
    for (const auto& future : closed) future.wait();
    wait_for_loops();
    groups_.clear();
  }

 private:
  EventLoop& home() { return *loops_.front(); }

  // Returns once each loop has finished what it was doing, and what had been posted to it.
  void wait_for_loops() {
    for (EventLoop* loop : loops_) {
      std::promise<void> reached;
      const std::future<void> future = reached.get_future();
      loop->post([reached = std::move(reached)]() mutable { reached.set_value(); });
      future.wait();
    }
  }

  void resume() {
    if (std::exchange(awaiting_client_, false)) accept();
  }

  // The capacity is checked once a client is there, since another port may have used it up during the wait.
  void accept() {
    if (!listening_.is_open()) return accepting_ended_.set_value();
    for (int accepts = 0; accepts < accepts_per_turn_max; ++accepts) {
      if (const auto shortage = capacity_->find_shortage()) return pause(*shortage);
      FileDescriptor accepted(::accept4(listening_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (!accepted.is_open()) {
        awaiting_client_ = errno == EAGAIN;
        if (!awaiting_client_) pause(std::generic_category().message(errno));
        return;
      }
      groups_[accepted_++ % groups_.size()]->adopt(std::move(accepted));
    }
    home().post([this] { accept(); });
  }

  // Clients wait in the kernel's backlog meanwhile.
  void pause(std::string_view cause) {
    const Instant now = home().now();
    if (now >= next_warning_at_) {
      log_warning(fmt::format("New connections must wait: {}", cause));
      next_warning_at_ = now + accept_warning_interval;
    }
    home().run_at(now + accept_retry_delay, [this] { accept(); });
  }

  std::vector<EventLoop*> loops_;
  const Tls* tls_;
  std::shared_ptr<Capacity> capacity_;
  tcp::endpoint endpoint_;
  FileDescriptor listening_;
  Poller::Watcher on_ready_ = [this](std::uint32_t) { resume(); };
  bool awaiting_client_ = false;
  std::vector<std::unique_ptr<Connections>> groups_;  // One for each loop, while serving.
  std::uint64_t accepted_ = 0;
  Instant next_warning_at_;
  std::promise<void> accepting_ended_;
};

Listener::Listener(std::vector<EventLoop*> loops, const std::string& address, const Admission& admission)
    : acceptor_(std::make_unique<Acceptor>(std::move(loops), address, admission)) {}

Listener::~Listener() { stop(); }

std::string Listener::address() const { return fmt::to_string(fmt::streamed(acceptor_->endpoint())); }

bool Listener::loopback() const { return acceptor_->endpoint().address().is_loopback(); }

void Listener::accept_with(const Opener& open) { acceptor_->start(open); }

void Listener::stop() { acceptor_->stop(); }

}  // namespace sluice::net
