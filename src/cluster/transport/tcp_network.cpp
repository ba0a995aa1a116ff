#include "cluster/transport/tcp_network.h"

#include <optional>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "async/await.h"
#include "cluster/transport/peer_address.h"
#include "cluster/transport/peer_session.h"
#include "net/socket.h"

namespace sluice::cluster {
namespace {

using boost::asio::ip::tcp;

auto as_handler(Stream::Completion done) {
  return [done = std::move(done)](const std::error_code& error, std::size_t count) mutable {
    done(error ? error.message() : "", count);
  };
}

// Blocks, and throws std::runtime_error.
tcp::resolver::results_type look_up(const std::string& address) {
  const std::optional<net::Authority> where = net::parse_authority(address);
  if (!where || !where->port) throw std::runtime_error("its address is malformed");
  boost::asio::io_context context;
  boost::system::error_code error;
  auto found =
      tcp::resolver(context).resolve(where->host, std::to_string(*where->port), tcp::resolver::numeric_service, error);
  if (error) throw std::runtime_error(error.message());
  return found;
}

class TcpStream final : public Stream {
 public:
  struct Dialling {
    EventLoop& loop;
    Executor& resolvers;
    std::string address;
    net::Certificate tls;
    bool given_up = false;
  };

  explicit TcpStream(net::Socket accepted) : socket_(std::make_unique<net::Socket>(std::move(accepted))) {}
  explicit TcpStream(Dialling dialling) : dialling_(std::make_unique<Dialling>(std::move(dialling))) {}

  void read_some(std::span<char> room, Completion done) override {
    socket_->read_some(room, as_handler(std::move(done)));
  }

  void write_some(std::string_view bytes, Completion done) override {
    if (!dialling_) return socket_->write_some(bytes, {}, as_handler(std::move(done)));
    spawn(connect_and_write(bytes, std::move(done)));
  }

  void close() override {
    if (dialling_) dialling_->given_up = true;
    if (socket_) socket_->close();
  }

  [[nodiscard]] bool is_open() const override { return !dialling_ && socket_->is_open(); }
  [[nodiscard]] std::size_t unsent_bytes() const override { return socket_->unsent_bytes(); }
  [[nodiscard]] std::size_t lost_bytes() const override { return dialling_ ? 0 : socket_->lost_bytes(); }
  [[nodiscard]] std::string session_secret() const override { return socket_->session_secret(); }

 private:
  Task<> connect_and_write(std::string_view bytes, Completion done) {
    tcp::resolver::results_type found;
    Job resolve = [&] { found = look_up(dialling_->address); };
    std::string failure = "it was given up";
    try {
      co_await run_on(dialling_->resolvers, std::move(resolve));
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    for (auto next = found.begin(); next != found.end() && !dialling_->given_up; ++next) {
      const std::error_code error = co_await connect(next->endpoint());
      if (error) failure = error.message();
      if (error || dialling_->given_up) continue;
      dialling_.reset();
      co_return write_some(bytes, std::move(done));
    }
    socket_.reset();
    done(failure, 0);
  }

  Task<std::error_code> connect(tcp::endpoint endpoint) {
    try {
      const int made = ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
      socket_ = std::make_unique<net::Socket>(dialling_->loop, FileDescriptor::made_by("socket", made), dialling_->tls);
    } catch (const std::system_error& error) {
      co_return error.code();
    }
    Pending<std::error_code> connected;
    socket_->connect({reinterpret_cast<const char*>(endpoint.data()), endpoint.size()},
                     [resolve = connected.resolver()](std::error_code error, std::size_t) { resolve(error); });
    co_return co_await connected;
  }

  std::unique_ptr<Dialling> dialling_;  // Null once connected.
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
  return std::make_unique<TcpStream>(
      TcpStream::Dialling{dynamic_cast<EventLoop&>(loop), resolvers_, address, outgoing_tls_});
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
