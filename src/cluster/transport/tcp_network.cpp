#include "cluster/transport/tcp_network.h"

#include <boost/asio/connect.hpp>

#include "async/await.h"
#include "cluster/transport/peer_address.h"
#include "cluster/transport/peer_session.h"
#include "net/socket.h"

namespace sluice::cluster {
namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

auto as_handler(Stream::Completion done) {
  return [done = std::move(done)](const error_code& error, std::size_t count) mutable {
    done(error ? error.message() : "", count);
  };
}

class TcpStream final : public Stream {
 public:
  explicit TcpStream(net::Socket accepted) : socket_(std::make_unique<net::Socket>(std::move(accepted))) {}
  TcpStream(EventLoop& loop, std::string address, net::Certificate tls)
      : dialling_(new Dialling{loop, std::move(address), std::move(tls)}) {}

  void read_some(std::span<char> room, Completion done) override {
    socket_->read_some(room, as_handler(std::move(done)));
  }

  void write_some(std::string_view bytes, Completion done) override {
    if (!socket_) return connect_and_write(bytes, std::move(done));
    socket_->write_some(bytes, {}, as_handler(std::move(done)));
  }

  void close() override {
    if (socket_) return socket_->close();
    dialling_->given_up = true;
    error_code already_closed;
    std::ignore = dialling_->socket.close(already_closed);
  }

  [[nodiscard]] bool is_open() const override { return socket_ && socket_->is_open(); }
  [[nodiscard]] std::size_t unsent_bytes() const override { return socket_->unsent_bytes(); }
  [[nodiscard]] std::size_t lost_bytes() const override { return socket_ ? socket_->lost_bytes() : 0; }
  [[nodiscard]] std::string session_secret() const override { return socket_->session_secret(); }

 private:
  struct Dialling {
    EventLoop& loop;
    std::string address;
    net::Certificate tls;
    tcp::resolver resolver{loop.context()};
    net::Socket::Tcp socket{loop.context()};
    bool given_up = false;
  };

  void connect_and_write(std::string_view bytes, Completion done) {
    const std::optional<net::Authority> where = net::parse_authority(dialling_->address);
    if (!where || !where->port)
      return dialling_->loop.post([done = std::move(done)]() mutable { done("its address is malformed", 0); });
    auto resolved = [this, bytes, done = std::move(done)](const error_code& error,
                                                          const tcp::resolver::results_type& found) mutable {
      if (error || dialling_->given_up) return done(error.message(), 0);
      boost::asio::async_connect(
          dialling_->socket, found,
          [this, bytes, done = std::move(done)](const error_code& failure, const tcp::endpoint&) mutable {
            if (failure || dialling_->given_up) return done(failure.message(), 0);
            socket_ = std::make_unique<net::Socket>(std::move(dialling_->socket), dialling_->tls);
            write_some(bytes, std::move(done));
          });
    };
    dialling_->resolver.async_resolve(where->host, std::to_string(*where->port), tcp::resolver::numeric_service,
                                      std::move(resolved));
  }

  std::unique_ptr<Dialling> dialling_;
  std::unique_ptr<net::Socket> socket_;
};

class TcpSession final : public net::Connection, public PeerSession {
 public:
  TcpSession(net::Connections& group, net::Socket socket, const PeerService& service)
      : Connection(group), PeerSession(loop(), std::make_unique<TcpStream>(std::move(socket)), service) {}

  void stop() override { say_goodbye(); }

 private:
  void hold_memory(std::size_t input_bytes, std::size_t output_bytes) override { hold(input_bytes, output_bytes); }
};

}  // namespace

TcpNetwork::TcpNetwork(const std::vector<EventLoop*>& loops, const std::string& listening, const std::string& advertise,
                       const net::Tls& tls, std::shared_ptr<MemoryBudget> memory)
    : Listener(loops, peer_bind_address(listening, advertise),
               {.tls = &tls,
                .capacity = std::make_shared<net::Capacity>(std::move(memory), net::peer_connections_max(loops.size()),
                                                            net::Capacity::Callers::nodes)}),
      address_(peer_address(Listener::address(), advertise)),
      outgoing_tls_(tls.certificate() ? net::client_tls_context() : nullptr) {}

std::unique_ptr<Stream> TcpNetwork::dial(Loop& loop, const std::string& address) {
  return std::make_unique<TcpStream>(dynamic_cast<EventLoop&>(loop), address, outgoing_tls_);
}

void TcpNetwork::listen(const PeerService& service) {
  accept_with([&service](net::Connections& group, net::Socket socket) {
    std::make_shared<TcpSession>(group, std::move(socket), service)->start();
  });
}

Task<> TcpNetwork::stop_listening() {
  Job stop_and_wait = [this] { stop(); };
  co_await run_on(stopper_, std::move(stop_and_wait));
}

}  // namespace sluice::cluster
