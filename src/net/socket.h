#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <absl/functional/any_invocable.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "net/authority.h"
#include "net/tls.h"

// This is the only header that includes Asio. Include it only from source files; headers forward-declare Socket.

struct ssl_st;

namespace sluice::net {

// A client's connection, with or without TLS. One read and one write may be pending at once. Their handlers get an
// error and a count of bytes, never before the call returns, and must keep the socket alive.
//
// OpenSSL works on the descriptor itself: Asio's TLS stream would keep 70 KiB of buffers for each parked poll.
class Socket {
 public:
  // A concrete executor type avoids copying a type-erased executor for each operation.
  using Tcp = boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

  // A null certificate means no TLS.
  Socket(Tcp tcp, const Certificate& certificate);

  [[nodiscard]] Peer peer() const;
  [[nodiscard]] std::string local_address() const;

  // After the TLS handshake, bytes that only the two ends of this very session know. Empty without TLS.
  [[nodiscard]] std::string session_secret() const;

  [[nodiscard]] bool is_open() const { return tcp_.is_open(); }

  // Bytes that were written, and that the kernel has not yet sent even once. They are lost if the peer has reset.
  [[nodiscard]] std::size_t unsent_bytes() const;
  [[nodiscard]] std::size_t lost_bytes() const;

  template <class Handler>
  void read_some(std::span<char> room, Handler handler) {
    if (tls_) return read_encrypted(room, std::move(handler));
    tcp_.async_read_some(boost::asio::buffer(room.data(), room.size()), std::move(handler));
  }

  template <class Handler>
  void write_some(std::string_view first, std::string_view second, Handler handler) {
    if (tls_) return write_encrypted(first, second, std::move(handler));
    tcp_.async_write_some(std::array{boost::asio::buffer(first), boost::asio::buffer(second)}, std::move(handler));
  }

  // These ignore errors from a client that has disconnected, which the next read reports anyway.
  void send_keep_alives();
  void cancel();
  void end_output();
  void close();

 private:
  using Completion = absl::AnyInvocable<void(const boost::system::error_code&, std::size_t)>;
  using Attempt = absl::AnyInvocable<int(std::size_t& count)>;

  void read_encrypted(std::span<char> room, Completion done);
  void write_encrypted(std::string_view first, std::string_view second, Completion done);
  void repeat_until_done(Attempt attempt, Completion done);
  boost::system::error_code note_failure(int status);
  void end_encryption();

  mutable Tcp tcp_;  // Asio gives the descriptor only of a socket that is not const.
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  bool tls_ended_ = false;
  bool output_ended_ = false;
};

}  // namespace sluice::net
