#include "http/connections.h"

#include <atomic>
#include <tuple>

#include <fmt/format.h>
#include <unistd.h>

#include "base/log.h"
#include "http/socket.h"

namespace sluice::http {
namespace {

std::atomic<std::size_t> open_sockets = 0;

}  // namespace

Connection::Connection(Connections& group) : group_(group) { group_.members_.insert(this); }

Connection::~Connection() {
  group_.members_.erase(this);
  --open_sockets;
  if (group_.stopped_ && group_.members_.empty()) group_.stopped_->set_value();
}

void Connections::adopt(int descriptor, bool ipv6) {
  ++open_sockets;
  loop_.post([this, descriptor, ipv6] {
    using boost::asio::ip::tcp;
    Socket socket(loop_.context());
    boost::system::error_code error;
    if (socket.assign(ipv6 ? tcp::v6() : tcp::v4(), descriptor, error)) {
      log_warning(fmt::format("Dropped a new connection: {}", error.message()));
      ::close(descriptor);
      --open_sockets;
      return;
    }
    std::ignore = socket.set_option(tcp::no_delay(true), error);  // If it is already gone, the first read says so too.
    open_(*this, std::move(socket));
  });
}

std::size_t Connections::total() { return open_sockets; }

std::future<void> Connections::stop() {
  std::promise<void> stopped;
  std::future<void> future = stopped.get_future();
  loop_.post([this, stopped = std::move(stopped)]() mutable {
    stopped_ = std::move(stopped);
    if (members_.empty()) stopped_->set_value();
    for (Connection* connection : members_) connection->stop();
  });
  return future;
}

}  // namespace sluice::http
