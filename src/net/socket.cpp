#include "net/socket.h"

#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <fmt/format.h>
#include <fmt/ostream.h>
#include <netinet/tcp.h>

#include "base/prefetch.h"
#include "net/wire.h"

namespace sluice::net {
namespace {

constexpr std::uint32_t hang_up_events = EPOLLRDHUP | EPOLLHUP | EPOLLERR;

// `ask` is getsockname or getpeername. If the client has already gone, the address is all zeros.
boost::asio::ip::tcp::endpoint endpoint_of(int descriptor, decltype(&::getsockname) ask) {
  boost::asio::ip::tcp::endpoint endpoint;
  auto size = static_cast<socklen_t>(endpoint.capacity());
  ask(descriptor, endpoint.data(), &size);
  return endpoint;
}

void turn_on(int descriptor, int level, int option) {
  const int on = 1;
  ::setsockopt(descriptor, level, option, &on, sizeof on);
}

}  // namespace

// The pending read and write. Each is tried at once if it may succeed, and again whenever the descriptor gets readier.
class Socket::Transfers {
 public:
  Transfers(EventLoop& loop, Wire wire) : wire_(std::move(wire)), loop_(loop) {
    loop_.poller().watch(wire_.descriptor(), EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, &on_ready_);
  }
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers() { unwatch(); }

  Wire& wire() { return wire_; }

  void read(std::span<char> room, InputBuffer* input, Completion done) {
    input_ = input;
    room_ = room;
    on_read_ = std::move(done);
    if (const Wire::Attempt moved = try_read()) complete_soon(on_read_, *moved);
  }

  void write(std::string_view first, std::string_view second, bool connects, Completion done) {
    first_ = first;
    second_ = second;
    connects_ = connects;
    on_written_ = std::move(done);
    if (const Wire::Attempt moved = try_write()) complete_soon(on_written_, *moved);
  }

  void cancel() {
    const Wire::Moved cancelled{std::make_error_code(std::errc::operation_canceled)};
    if (on_read_) complete_soon(on_read_, cancelled);
    if (on_written_) complete_soon(on_written_, cancelled);
  }

  void close() {
    cancel();
    unwatch();
    wire_.close();
    drained_ = false;
  }

 private:
  // A read that leaves room has emptied the kernel's buffer, so the next need not ask until more has come. That does
  // not hold for TLS, which reads a record at a time, nor once the end of the input waits behind the bytes.
  Wire::Attempt try_read() {
    if (drained_) return std::nullopt;
    if (input_) room_ = input_->make_room();
    const Wire::Attempt moved = wire_.read(room_);
    if (input_) moved && moved->count != 0 ? input_->commit(moved->count) : input_->trim();
    drained_ = !wire_.encrypted() && !hung_up_ && (!moved || (!moved->error && moved->count < room_.size()));
    return moved;
  }

  Wire::Attempt try_write() { return connects_ ? wire_.connect(first_) : wire_.write(first_, second_); }

  void complete_soon(Completion& done, Wire::Moved moved) {
    loop_.post([done = std::exchange(done, nullptr), moved]() mutable { done(moved.error, moved.count); });
  }

  void resume(std::uint32_t events) {
    prefetch(*this);
    hung_up_ |= (events & hang_up_events) != 0;
    if (hung_up_ || (events & EPOLLIN) != 0) drained_ = false;
    if (const Wire::Attempt moved = on_written_ ? try_write() : std::nullopt) complete_soon(on_written_, *moved);
    // Last, since it may destroy the socket.
    if (const Wire::Attempt moved = on_read_ ? try_read() : std::nullopt)
      std::exchange(on_read_, nullptr)(moved->error, moved->count);
  }

  void unwatch() {
    if (wire_.is_open()) loop_.poller().unwatch(wire_.descriptor(), &on_ready_);
  }

  Wire wire_;
  EventLoop& loop_;
  Poller::Watcher on_ready_ = [this](std::uint32_t events) { resume(events); };
  bool drained_ = false;
  bool hung_up_ = false;
  bool connects_ = false;
  InputBuffer* input_ = nullptr;
  std::span<char> room_;
  Completion on_read_;
  std::string_view first_;
  std::string_view second_;
  Completion on_written_;
};

Socket::Socket(EventLoop& loop, FileDescriptor descriptor, const Certificate& certificate)
    : transfers_(std::make_unique<Transfers>(loop, Wire(std::move(descriptor), certificate))) {
  turn_on(transfers_->wire().descriptor(), IPPROTO_TCP, TCP_NODELAY);
}

Socket::Socket(Socket&& other) noexcept = default;

Socket::~Socket() = default;

Peer Socket::peer() const {
  namespace ip = boost::asio::ip;
  ip::address address = endpoint_of(transfers_->wire().descriptor(), ::getpeername).address();
  if (address.is_v6() && address.to_v6().is_v4_mapped()) address = ip::make_address_v4(ip::v4_mapped, address.to_v6());
  return {.address = address.to_string(), .secure = transfers_->wire().encrypted()};
}

std::string Socket::local_address() const {
  return fmt::to_string(fmt::streamed(endpoint_of(transfers_->wire().descriptor(), ::getsockname)));
}

std::string Socket::session_secret() const { return transfers_->wire().session_secret(); }

bool Socket::is_open() const { return transfers_->wire().is_open(); }

std::size_t Socket::unsent_bytes() const { return transfers_->wire().unsent_bytes(); }

std::size_t Socket::lost_bytes() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  const bool known = ::getsockopt(transfers_->wire().descriptor(), IPPROTO_TCP, TCP_INFO, &info, &size) == 0;
  return known && info.tcpi_state == TCP_CLOSE ? unsent_bytes() : 0;
}

void Socket::connect(std::string_view address, Completion done) {
  transfers_->write(address, {}, true, std::move(done));
}

void Socket::read_some(std::span<char> room, Completion done) { transfers_->read(room, nullptr, std::move(done)); }

void Socket::read_some(InputBuffer& input, Completion done) { transfers_->read({}, &input, std::move(done)); }

void Socket::write_some(std::string_view first, std::string_view second, Completion done) {
  transfers_->write(first, second, false, std::move(done));
}

void Socket::send_keep_alives() { turn_on(transfers_->wire().descriptor(), SOL_SOCKET, SO_KEEPALIVE); }

void Socket::cancel() { transfers_->cancel(); }

void Socket::end_output() { transfers_->wire().end_output(); }

void Socket::close() { transfers_->close(); }

}  // namespace sluice::net
