#include "net/connections.h"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>
#include <unistd.h>

#include "net/socket.h"
#include "telemetry/log.h"

namespace sluice::net {
namespace {

std::atomic<std::size_t> open_sockets = 0;

// Each connection's first bytes do not count toward the budget, so large requests cannot get small ones dropped.
constexpr std::size_t uncharged_bytes = 16 << 10;

}  // namespace

Connection::Connection(Connections& group) : group_(group) { group_.members_.insert(this); }

Connection::~Connection() {
  set_charge(0);
  group_.members_.erase(this);
  --open_sockets;
  if (group_.stopped_ && group_.members_.empty()) group_.stopped_->set_value();
}

void Connection::hold(std::size_t bytes) {
  const std::size_t before = charge_;
  set_charge(bytes - std::min(bytes, uncharged_bytes));
  if (charge_ <= before) return;
  // Never shed the only holder, so that the largest request or response gets through whatever the budget.
  std::list<Connection*>& holders = group_.holders_;
  for (auto next = holders.begin();
       next != holders.end() && holders.size() > 1 && group_.charges_ > group_.charges_max_;) {
    Connection& slowest = **next++;
    if (slowest.shed()) slowest.set_charge(0);
  }
}

void Connection::note_progress() {
  if (charge_ != 0) group_.holders_.splice(group_.holders_.end(), group_.holders_, place_);
}

void Connection::set_charge(std::size_t bytes) {
  if (charge_ == 0 && bytes != 0) place_ = group_.holders_.insert(group_.holders_.end(), this);
  if (charge_ != 0 && bytes == 0) group_.holders_.erase(place_);
  group_.charges_ += bytes - std::exchange(charge_, bytes);
}

void Connections::adopt(int descriptor, bool ipv6) {
  ++open_sockets;
  loop_.post([this, descriptor, ipv6] {
    using boost::asio::ip::tcp;
    Socket::Tcp socket(loop_.context());
    boost::system::error_code error;
    if (socket.assign(ipv6 ? tcp::v6() : tcp::v4(), descriptor, error)) {
      log_warning(fmt::format("Dropped a new connection: {}", error.message()));
      ::close(descriptor);
      --open_sockets;
      return;
    }
    open_(*this, Socket(std::move(socket), tls_ ? tls_->certificate() : nullptr));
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

}  // namespace sluice::net
