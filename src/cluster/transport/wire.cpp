#include "cluster/transport/wire.h"

#include <array>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "crypto/primitives.h"
#include "net/socket.h"
#include "schema/serialize.h"

namespace sluice::cluster {
namespace {

constexpr int silent_ticks_max = 6;
constexpr std::size_t length_bytes = 4;
constexpr std::size_t greeting_bytes_max = 256;
constexpr std::size_t peer_message_bytes_max = 256 << 20;  // Far above the largest call or answer that a client causes.
constexpr std::size_t output_bytes_kept_max = 1 << 20;

}  // namespace

Wire::Wire(EventLoop& loop, Timing timing) : loop_(loop), tick_period_(timing.takeover_after / silent_ticks_max) {}

Wire::~Wire() = default;

void Wire::close(std::string_view cause) {
  if (std::exchange(closed_, true)) return;
  const auto alive = shared_from_this();
  loop_.cancel(timer_);
  if (socket_) socket_->close();
  on_closed(cause);
}

void Wire::start_clock() {
  timer_ = loop_.run_at(loop_.now() + tick_period_, [self = shared_from_this()] { self->tick(); });
}

void Wire::tick() {
  if (++silent_ticks_ > silent_ticks_max) return close("it does not answer");
  start_clock();
  on_tick();
}

// The caller reads only once its first write is done, so that one operation alone drives the TLS handshake.
void Wire::attach(net::Socket socket, Side side) {
  socket_ = std::make_unique<net::Socket>(std::move(socket));
  if (side == Side::listener) read();
}

// The write is posted, so that the messages sent in one turn of the loop share a system call.
void Wire::send(const google::protobuf::MessageLite& message) {
  if (closed_) return;
  std::array<unsigned char, length_bytes> length{};
  const std::size_t start = unsent_.size();
  unsent_.append(length_bytes, '\0');
  append_serialized(unsent_, message);
  boost::endian::store_little_u32(length.data(), static_cast<std::uint32_t>(unsent_.size() - start - length_bytes));
  std::ranges::copy(length, &unsent_[start]);
  if (!std::exchange(writing_, true)) loop_.post([self = shared_from_this()] { self->write(); });
}

std::string Wire::proof(Side side, std::string_view secret, std::string_view nonces, NodeId listener) const {
  return hmac_sha256(secret, fmt::format("{} {} {}{}", side == Side::caller ? "caller" : "listener", listener, nonces,
                                         socket_->session_secret()));
}

void Wire::write() {
  if (sent_ == sending_.size()) {
    sending_.clear();
    if (sending_.capacity() > output_bytes_kept_max) sending_.shrink_to_fit();
    sending_.swap(unsent_);
    sent_ = 0;
  }
  writing_ = !closed_ && !sending_.empty();
  if (!writing_) return;
  socket_->write_some(std::string_view(sending_).substr(sent_), {},
                      [self = shared_from_this()](const boost::system::error_code& error, std::size_t count) {
                        if (error) return self->close(error.message());
                        self->sent_ += count;
                        self->write();
                        self->read();
                      });
}

void Wire::read() {
  if (closed_ || std::exchange(reading_, true)) return;
  socket_->read_some(input_.make_room(),
                     [self = shared_from_this()](const boost::system::error_code& error, std::size_t count) {
                       if (error) return self->close(error.message());
                       self->input_.commit(count);
                       self->take_messages();
                       if (self->trusted_) self->silent_ticks_ = 0;
                       self->reading_ = false;
                       self->read();
                     });
}

void Wire::take_messages() {
  while (!closed_ && input_.unread().size() >= length_bytes) {
    const std::string_view unread = input_.unread();
    const std::size_t size = boost::endian::load_little_u32(reinterpret_cast<const unsigned char*>(unread.data()));
    if (size > (trusted_ ? peer_message_bytes_max : greeting_bytes_max)) return close("it speaks another protocol");
    if (unread.size() < length_bytes + size) return;
    input_.consume(length_bytes + size);
    on_message(unread.substr(length_bytes, size));
  }
}

}  // namespace sluice::cluster
