#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

// The one header with Asio in it. Include it from source files only; other headers just declare Socket.

namespace sluice::http {

// Naming the executor's type spares each operation a type-erased copy of it.
struct Socket : boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type> {
  using basic_stream_socket::basic_stream_socket;
};

}  // namespace sluice::http
