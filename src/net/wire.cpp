#include "net/wire.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <linux/sockios.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/check.h"

namespace sluice::net {
namespace {

Wire::Moved failure_of(std::errc cause) { return {std::make_error_code(cause)}; }

Wire::Attempt attempt_of(ssize_t result) {
  if (result >= 0) return Wire::Moved{.count = static_cast<std::size_t>(result)};
  if (errno == EAGAIN) return std::nullopt;
  return failure_of(static_cast<std::errc>(errno));
}

void advise_tls(int descriptor) {
  static constexpr std::string_view advice = "This port speaks only TLS. Begin the endpoint with https://.\n";
  const std::string answer = fmt::format(
      "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n"
      "Connection: close\r\n\r\n{}",
      advice.size(), advice);
  ::send(descriptor, answer.data(), answer.size(), MSG_NOSIGNAL);
}

}  // namespace

Wire::Wire(FileDescriptor descriptor, const Certificate& certificate)
    : descriptor_(std::move(descriptor)), tls_(certificate ? SSL_new(certificate.get()) : nullptr, SSL_free) {
  if (!certificate) return;
  require(tls_ && SSL_set_fd(tls_.get(), descriptor_.number()) == 1);
  SSL_is_server(tls_.get()) != 0 ? SSL_set_accept_state(tls_.get()) : SSL_set_connect_state(tls_.get());
}

// RFC 9266's channel binding.
std::string Wire::session_secret() const {
  if (!tls_) return {};
  constexpr std::string_view label = "EXPORTER-Channel-Binding";
  std::string secret(32, '\0');
  require(SSL_export_keying_material(tls_.get(), reinterpret_cast<unsigned char*>(secret.data()), secret.size(),
                                     label.data(), label.size(), nullptr, 0, 0) == 1);
  return secret;
}

std::size_t Wire::unsent_bytes() const {
  int bytes = 0;
  if (::ioctl(descriptor(), SIOCOUTQNSD, &bytes) != 0) return 0;
  return static_cast<std::size_t>(std::max(bytes - (output_ended_ ? 1 : 0), 0));  // The kernel counts FIN as a byte.
}

// Linux tells how a connection attempt ended when it is asked to connect again.
Wire::Attempt Wire::connect(std::string_view address) const {
  if (::connect(descriptor(), reinterpret_cast<const sockaddr*>(address.data()), address.size()) == 0) return Moved{};
  if (errno == EINPROGRESS || errno == EALREADY) return std::nullopt;
  return failure_of(static_cast<std::errc>(errno));
}

Wire::Attempt Wire::read(std::span<char> room) {
  if (!is_open()) return failure_of(std::errc::bad_file_descriptor);
  if (!tls_) {
    const ssize_t result = ::recv(descriptor(), room.data(), room.size(), 0);
    return result == 0 ? failure_of(std::errc::not_connected) : attempt_of(result);
  }
  std::size_t count = 0;
  ERR_clear_error();
  const int result = SSL_read_ex(tls_.get(), room.data(), room.size(), &count);
  return finish_encrypted(result, count);
}

Wire::Attempt Wire::write(std::string_view first, std::string_view second) {
  if (!is_open()) return failure_of(std::errc::bad_file_descriptor);
  // Small parts are joined: TLS then makes one record, and the kernel takes one buffer faster than two.
  if (tls_ || first.size() + second.size() <= 4096) {
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> joined;
    std::size_t size = first.copy(joined.data(), joined.size());
    size += second.copy(joined.data() + size, joined.size() - size);
    if (!tls_) return attempt_of(::send(descriptor(), joined.data(), size, MSG_NOSIGNAL));
    std::size_t count = 0;
    ERR_clear_error();
    const int result = SSL_write_ex(tls_.get(), joined.data(), size, &count);
    return finish_encrypted(result, count);
  }
  std::array parts{iovec{const_cast<char*>(first.data()), first.size()},
                   iovec{const_cast<char*>(second.data()), second.size()}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return attempt_of(::sendmsg(descriptor(), &message, MSG_NOSIGNAL));
}

Wire::Attempt Wire::finish_encrypted(int result, std::size_t count) {
  const int status = SSL_get_error(tls_.get(), result);
  if (status == SSL_ERROR_NONE) return Moved{.count = count};
  if (status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE) return std::nullopt;
  if (status == SSL_ERROR_ZERO_RETURN) return failure_of(std::errc::not_connected);
  tls_ended_ = true;
  if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) advise_tls(descriptor());
  ERR_clear_error();
  return failure_of(std::errc::connection_aborted);
}

void Wire::end_output() {
  end_encryption();
  if (::shutdown(descriptor(), SHUT_WR) == 0) output_ended_ = true;
}

void Wire::close() {
  end_encryption();
  descriptor_.close();
}

// Sends TLS close_notify, if that can be done without blocking.
void Wire::end_encryption() {
  if (!tls_ || !is_open() || std::exchange(tls_ended_, true) || SSL_in_init(tls_.get()) != 0) return;
  SSL_shutdown(tls_.get());
  ERR_clear_error();
}

}  // namespace sluice::net
