#include "net/socket.h"

#include <algorithm>
#include <tuple>

#include <boost/asio/post.hpp>
#include <fmt/format.h>
#include <fmt/ostream.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>

#include "base/check.h"

namespace sluice::net {

using boost::system::error_code;

Socket::Socket(Tcp tcp, const Certificate& certificate)
    : tcp_(std::move(tcp)), tls_(certificate ? SSL_new(certificate.get()) : nullptr, SSL_free) {
  error_code already_gone;
  std::ignore = tcp_.set_option(boost::asio::ip::tcp::no_delay(true), already_gone);
  if (!certificate) return;
  require(tls_ && SSL_set_fd(tls_.get(), tcp_.native_handle()) == 1);
  std::ignore = tcp_.non_blocking(true, already_gone);
  SSL_is_server(tls_.get()) != 0 ? SSL_set_accept_state(tls_.get()) : SSL_set_connect_state(tls_.get());
}

Peer Socket::peer() const {
  namespace ip = boost::asio::ip;
  error_code already_gone;
  ip::address address = tcp_.remote_endpoint(already_gone).address();
  if (address.is_v6() && address.to_v6().is_v4_mapped()) address = ip::make_address_v4(ip::v4_mapped, address.to_v6());
  return {.address = address.to_string(), .secure = tls_ != nullptr};
}

std::string Socket::local_address() const {
  error_code already_gone;
  return fmt::to_string(fmt::streamed(tcp_.local_endpoint(already_gone)));
}

// RFC 9266's channel binding.
std::string Socket::session_secret() const {
  if (!tls_) return {};
  constexpr std::string_view label = "EXPORTER-Channel-Binding";
  std::string secret(32, '\0');
  require(SSL_export_keying_material(tls_.get(), reinterpret_cast<unsigned char*>(secret.data()), secret.size(),
                                     label.data(), label.size(), nullptr, 0, 0) == 1);
  return secret;
}

std::size_t Socket::unsent_bytes() const {
  int bytes = 0;
  if (::ioctl(tcp_.native_handle(), SIOCOUTQNSD, &bytes) != 0) return 0;
  return static_cast<std::size_t>(std::max(bytes - (output_ended_ ? 1 : 0), 0));  // The kernel counts FIN as a byte.
}

std::size_t Socket::lost_bytes() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  const bool known = ::getsockopt(tcp_.native_handle(), IPPROTO_TCP, TCP_INFO, &info, &size) == 0;
  return known && info.tcpi_state == TCP_CLOSE ? unsent_bytes() : 0;
}

void Socket::send_keep_alives() {
  error_code already_gone;
  std::ignore = tcp_.set_option(Tcp::keep_alive(true), already_gone);
}

void Socket::cancel() {
  error_code already_gone;
  std::ignore = tcp_.cancel(already_gone);
}

void Socket::end_output() {
  end_encryption();
  error_code already_gone;
  if (!tcp_.shutdown(Tcp::shutdown_send, already_gone)) output_ended_ = true;
}

void Socket::close() {
  end_encryption();
  error_code already_gone;
  std::ignore = tcp_.close(already_gone);
}

void Socket::read_encrypted(std::span<char> room, Completion done) {
  repeat_until_done(
      [this, room](std::size_t& count) { return SSL_read_ex(tls_.get(), room.data(), room.size(), &count); },
      std::move(done));
}

// The parts are joined, so that a small answer is one record and one system call.
void Socket::write_encrypted(std::string_view first, std::string_view second, Completion done) {
  Attempt write = [this, first, second](std::size_t& count) {
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
    std::size_t size = first.copy(record.data(), record.size());
    size += second.copy(record.data() + size, record.size() - size);
    return SSL_write_ex(tls_.get(), record.data(), size, &count);
  };
  repeat_until_done(std::move(write), std::move(done));
}

void Socket::repeat_until_done(Attempt attempt, Completion done) {
  std::size_t count = 0;
  error_code error = boost::asio::error::bad_descriptor;  // A closed descriptor may have been reused.
  if (tcp_.is_open()) {
    ERR_clear_error();
    const int status = SSL_get_error(tls_.get(), attempt(count));
    if (status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE) {
      return tcp_.async_wait(
          status == SSL_ERROR_WANT_READ ? Tcp::wait_read : Tcp::wait_write,
          [this, attempt = std::move(attempt), done = std::move(done)](const error_code& failure) mutable {
            if (failure) return done(failure, 0);
            repeat_until_done(std::move(attempt), std::move(done));
          });
    }
    error = status == SSL_ERROR_NONE ? error_code() : note_failure(status);
  }
  boost::asio::post(tcp_.get_executor(), [done = std::move(done), error, count]() mutable { done(error, count); });
}

error_code Socket::note_failure(int status) {
  if (status == SSL_ERROR_ZERO_RETURN) return boost::asio::error::eof;
  tls_ended_ = true;
  if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) {
    static constexpr std::string_view advice = "This port speaks only TLS. Begin the endpoint with https://.\n";
    const std::string answer = fmt::format(
        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: {}\r\n"
        "Connection: close\r\n\r\n{}",
        advice.size(), advice);
    error_code already_gone;
    tcp_.write_some(boost::asio::buffer(answer), already_gone);
  }
  ERR_clear_error();
  return boost::asio::error::connection_aborted;
}

// Sends TLS close_notify, if that can be done without blocking.
void Socket::end_encryption() {
  if (!tls_ || !tcp_.is_open() || std::exchange(tls_ended_, true) || SSL_in_init(tls_.get()) != 0) return;
  SSL_shutdown(tls_.get());
  ERR_clear_error();
}

}  // namespace sluice::net
