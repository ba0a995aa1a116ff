#include "net/listener.h"

#include <algorithm>
#include <cstdint>
#include <future>
#include <stdexcept>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fmt/format.h>
#include <fmt/ostream.h>
#include <sys/resource.h>

#include "base/check.h"
#include "net/authority.h"
#include "telemetry/log.h"

namespace sluice::net {
namespace {

using boost::asio::ip::tcp;

constexpr Millis accept_retry_delay{50};
constexpr Millis accept_warning_interval = Seconds{60};

std::size_t connections_that_fit() {
  constexpr rlim_t reserved_files_max = 4096;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur - std::min(files.rlim_cur / 4, reserved_files_max);
}

tcp::acceptor listen_on(boost::asio::io_context& context, const std::string& address) {
  const auto failure = [&](std::string_view cause) {
    return std::runtime_error(fmt::format("Cannot listen on {}: {}", address, cause));
  };
  const std::optional<Authority> authority = parse_authority(address);
  if (!authority || !authority->port) throw failure("expected host:port, such as 127.0.0.1:9324 or [::1]:9324");
  try {
    const auto found = tcp::resolver(context).resolve(authority->host, std::to_string(*authority->port),
                                                      tcp::resolver::numeric_service);
    return {context, found.begin()->endpoint()};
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
        admission_(admission),
        connections_max_(
            std::min(admission.connections_max == 0 ? SIZE_MAX : admission.connections_max, connections_that_fit())),
        acceptor_(listen_on(loops_.at(0)->context(), address)),
        endpoint_(acceptor_.local_endpoint()) {}

  [[nodiscard]] const tcp::endpoint& endpoint() const { return endpoint_; }

  void start(const Opener& open) {
    require(groups_.empty());
    const std::size_t share = admission_.buffer_bytes_max / loops_.size();
    for (EventLoop* loop : loops_) groups_.push_back(std::make_unique<Connections>(*loop, open, admission_.tls, share));
    home().post([this] { accept(); });
  }

  void stop() {
    if (groups_.empty()) return;
    home().post([this] { acceptor_.close(); });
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

  void accept() {
    if (!acceptor_.is_open()) return accepting_ended_.set_value();
    const std::size_t open = Connections::total();
    if (open >= connections_max_) return pause(fmt::format("{} are open, which is the limit", open));

    acceptor_.async_accept([this](const boost::system::error_code& error, tcp::socket socket) {
      if (error && acceptor_.is_open()) return pause(error.message());
      if (!error) groups_[accepted_++ % groups_.size()]->adopt(socket.release(), endpoint_.address().is_v6());
      accept();
    });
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
  Admission admission_;
  std::size_t connections_max_;
  tcp::acceptor acceptor_;
  tcp::endpoint endpoint_;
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
