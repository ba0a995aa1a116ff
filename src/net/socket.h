#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <absl/functional/any_invocable.h>

#include "async/event_loop.h"
#include "async/file_descriptor.h"
#include "net/authority.h"
#include "net/input_buffer.h"
#include "net/tls.h"

namespace sluice::net {

// A TCP connection on one loop, with or without TLS. One read and one write may be pending at once. Their handlers get
// an error and a count of bytes, never before the call returns, and must keep the socket alive.
//
// OpenSSL works on the descriptor itself, so that a parked poll keeps no buffers for it.
class Socket {
 public:
  // The end of the input is std::errc::not_connected. cancel() and close() give std::errc::operation_canceled.
  using Completion = absl::AnyInvocable<void(std::error_code, std::size_t)>;

  // The descriptor must not block. A null certificate means no TLS. Throws std::system_error.
  Socket(EventLoop& loop, FileDescriptor descriptor, const Certificate& certificate);
  Socket(Socket&& other) noexcept;
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  [[nodiscard]] Peer peer() const;
  [[nodiscard]] std::string local_address() const;

  // After the TLS handshake, bytes that only the two ends of this very session know. Empty without TLS.
  [[nodiscard]] std::string session_secret() const;

  [[nodiscard]] bool is_open() const;

  // Bytes that were written, and that the kernel has not yet sent even once. They are lost if the peer has reset.
  [[nodiscard]] std::size_t unsent_bytes() const;
  [[nodiscard]] std::size_t lost_bytes() const;

  // `address` holds the bytes of a sockaddr, and stays in place meanwhile. It counts as the pending write.
  void connect(std::string_view address, Completion done);
  void read_some(std::span<char> room, Completion done);

  // Makes room in `input` only when there may be bytes, and commits them. They can be there before the handler runs.
  void read_some(InputBuffer& input, Completion done);

  void write_some(std::string_view first, std::string_view second, Completion done);

  // These ignore errors from a client that has disconnected, which the next read reports anyway.
  void send_keep_alives();
  void cancel();
  void end_output();
  void close();

 private:
  class Transfers;

  std::unique_ptr<Transfers> transfers_;
};

}  // namespace sluice::net
