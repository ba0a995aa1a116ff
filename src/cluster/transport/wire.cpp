#include "cluster/transport/wire.h"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include "base/check.h"
#include "crypto/primitives.h"
#include "schema/serialize.h"

namespace sluice::cluster {
namespace {

constexpr int silent_ticks_max = 6;
constexpr std::size_t length_bytes = 4;
constexpr std::size_t greeting_bytes_max = 256;
constexpr std::size_t peer_message_bytes_max = 256 << 20;  // Far above the largest call or answer that a client causes.

}  // namespace

Wire::Wire(Loop& loop, std::unique_ptr<Stream> stream, Side side, Timing timing)
    : loop_(loop), tick_period_(timing.takeover_after / silent_ticks_max), stream_(std::move(stream)), side_(side) {}

// The caller reads only once its first write is done, so that one operation alone drives the TLS handshake.
void Wire::start() {
  start_clock();
  if (side_ == Side::listener) read();
}

void Wire::close(std::string_view cause) {
  if (std::exchange(closed_, true)) return;
  const auto alive = shared_from_this();
  loop_.cancel(timer_);
  lost_bytes_ = stream_->lost_bytes();
  stream_->close();
  if (!writing_) output_.abandon(lost_bytes_, alive);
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

// The write is posted, so that the messages sent in one turn of the loop share a system call.
void Wire::send(const google::protobuf::MessageLite& message, net::Undo undo) {
  if (closed_) {
    if (undo) spawn(net::run_undo(std::move(undo), shared_from_this()));
    return;
  }
  const std::size_t size = message.ByteSizeLong();
  require(size <= serialized_bytes_max);
  auto* bytes = reinterpret_cast<unsigned char*>(output_.extend(length_bytes + size, std::move(undo)));
  boost::endian::store_little_u32(bytes, static_cast<std::uint32_t>(size));
  message.SerializeWithCachedSizesToArray(bytes + length_bytes);
  if (!std::exchange(writing_, true)) loop_.post([self = shared_from_this()] { self->write(); });
}

std::string Wire::proof(Side side, std::string_view secret, std::string_view nonces, NodeId listener) const {
  return hmac_sha256(secret, fmt::format("{} {} {}{}", side == Side::caller ? "caller" : "listener", listener, nonces,
                                         stream_->session_secret()));
}

void Wire::write() {
  if (closed_) output_.abandon(lost_bytes_, shared_from_this());
  writing_ = output_.size() != 0;
  if (!writing_) return;
  stream_->write_some(output_.begin_write(), [self = shared_from_this()](std::string_view failure, std::size_t count) {
    self->output_.consume(count, *self->stream_);
    if (!failure.empty()) self->close(failure);
    self->write();
    self->on_written();
    self->read();
  });
}

void Wire::read() {
  if (closed_ || std::exchange(reading_, true)) return;
  stream_->read_some(input_.make_room(), [self = shared_from_this()](std::string_view failure, std::size_t count) {
    if (!failure.empty()) return self->close(failure);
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
