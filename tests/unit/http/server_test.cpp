#include "http/server.h"

#include <array>
#include <future>
#include <optional>
#include <semaphore>
#include <stdexcept>
#include <string>

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include "async/await.h"
#include "base/check.h"
#include "net/authority.h"

namespace sluice::http {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::size_t unbufferable_bytes = 64 << 20;

class Client {
 public:
  explicit Client(const Server& server) {
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(*net::parse_authority(server.address())->port),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    require(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(socket_); }

  void send(std::string_view bytes) const { require(write(socket_, bytes.data(), bytes.size()) == std::ssize(bytes)); }
  void get(const std::string& path) const { send("GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n"); }
  void stop_sending() const { shutdown(socket_, SHUT_WR); }

  // Empty once the server has closed.
  [[nodiscard]] std::string read_some() const {
    std::array<char, 1 << 16> bytes{};
    return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(0, read(socket_, bytes.data(), bytes.size())))};
  }

  [[nodiscard]] std::string read_to_end() const {
    std::string all;
    for (std::string part; !(part = read_some()).empty();) all += part;
    return all;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

class HttpServer : public testing::Test {
 protected:
  Server& serve(ServerOptions options = {}) {
    options.listen = "127.0.0.1:0";
    server_.emplace(std::vector{&first_loop_, &second_loop_}, std::move(options));
    server_->start([this](Request& request) { return answer(request); });
    return *server_;
  }

  Task<Response> answer(Request& request) {
    Response response;
    request.undo = [this] { return undo(); };
    if (request.path == "/throw") throw std::runtime_error("as the test asked");
    if (request.path == "/huge") response.body.resize(unbufferable_bytes);
    if (request.path == "/header") response.headers.emplace_back("Echo", "a\r\nForged: b");
    if (request.path == "/park") {
      parked_.release();
      co_await sleep_for(Seconds{3600}, request.cancellation);
      response.body = request.cancellation.hung_up() ? "hung up" : "stopping";
    }
    co_return response;
  }

  Task<> undo() {
    undone_.release();
    co_return;
  }

  std::counting_semaphore<> parked_{0};
  std::counting_semaphore<> undone_{0};
  EventLoop first_loop_;
  EventLoop second_loop_;
  std::optional<Server> server_;
};

TEST_F(HttpServer, StoppingAnswersParkedRequestsAndClosesIdleConnections) {
  Server& server = serve();
  const Client idle(server);
  const Client waiting(server);
  waiting.get("/park");
  parked_.acquire();
  server.stop();
  EXPECT_THAT(waiting.read_to_end(), AllOf(HasSubstr("Connection: close\r\n"), EndsWith("stopping")));
  EXPECT_EQ(idle.read_to_end(), "");
}

TEST_F(HttpServer, SeesAnEndOfInputThatArrivesTogetherWithTheRequest) {
  Server& server = serve();
  for (int round = 0; round < 50; ++round) {
    const Client client(server);
    client.get("/park");
    client.stop_sending();
    EXPECT_THAT(client.read_to_end(), EndsWith("hung up"));
  }
}

TEST_F(HttpServer, AnswersRequestsOfEverySizeAroundThatOfItsFirstRead) {
  Server& server = serve();
  for (std::size_t padding = 1480; padding < 1530; ++padding) {
    const Client client(server);
    for (int request = 0; request < 2; ++request) {
      client.get("/" + std::string(padding, 'x'));
      ASSERT_THAT(client.read_some(), StartsWith("HTTP/1.1 200"));
    }
  }
}

TEST_F(HttpServer, StoppingCutsOffAPeerThatDoesNotRead) {
  Server& server = serve({.transfer_timeout = Seconds{3600}, .closing_timeout = Millis{10}});
  const Client client(server);
  client.get("/huge");
  EXPECT_THAT(client.read_some(), StartsWith("HTTP/1.1 200"));
  server.stop();
  EXPECT_LT(client.read_to_end().size(), unbufferable_bytes / 2);
}

TEST_F(HttpServer, AHangUpReachesTheHandlerEvenBehindAPipelinedRequest) {
  const Client client(serve());
  client.get("/park");
  parked_.acquire();
  client.get("/park");
  client.stop_sending();
  EXPECT_THAT(client.read_to_end(), AllOf(HasSubstr("hung upHTTP/1.1 200"), EndsWith("hung up")));
}

TEST_F(HttpServer, AHandlerThatThrowsCostsOnlyItsOwnRequest) {
  const Client client(serve());
  client.get("/throw");
  client.get("/");
  client.stop_sending();
  EXPECT_THAT(client.read_to_end(), AllOf(StartsWith("HTTP/1.1 500"), HasSubstr("HTTP/1.1 200")));
}

TEST_F(HttpServer, OnlyAResponseThatFailsOrTimesOutIsUndone) {
  Server& server = serve({.transfer_timeout = Seconds{1}});
  const Client client(server);
  for (const char* path : {"/", "/throw", "/huge"}) client.get(path);
  EXPECT_TRUE(undone_.try_acquire_for(Seconds{60}));
  EXPECT_TRUE(undone_.try_acquire_for(Seconds{60}));
  server.stop();
  EXPECT_FALSE(undone_.try_acquire());
}

TEST_F(HttpServer, AHeadersValueCannotStartAnotherHeader) {
  const Client client(serve());
  client.get("/header");
  client.stop_sending();
  EXPECT_THAT(client.read_to_end(), HasSubstr("\r\nEcho: a  Forged: b\r\n"));
}

TEST_F(HttpServer, AnIdleConnectionIsClosed) {
  const Client client(serve({.idle_timeout = Millis{10}}));
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(HttpServer, AStalledRequestTimesOutButAParkedOneDoesNot) {
  Server& server = serve({.transfer_timeout = Millis{200}});
  const Client waiting(server);
  waiting.get("/park");
  parked_.acquire();
  const Client stalled(server);
  stalled.send("POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 5\r\n\r\nab");
  EXPECT_THAT(stalled.read_to_end(), StartsWith("HTTP/1.1 408"));
  waiting.stop_sending();
  EXPECT_THAT(waiting.read_to_end(), EndsWith("hung up"));
}

TEST_F(HttpServer, AClientPastTheConnectionLimitWaitsItsTurn) {
  Server& server = serve({.admission = {.connections_max = 1}});
  const Client first(server);
  const Client second(server);
  second.get("/park");
  EXPECT_FALSE(parked_.try_acquire_for(Millis{100}));
  first.stop_sending();
  EXPECT_TRUE(parked_.try_acquire_for(Seconds{60}));
}

TEST_F(HttpServer, ABadOrBusyAddressGetsOneClearLine) {
  const auto listening_on = [this](const std::string& address) {
    return [this, address] { const Server second({&first_loop_}, {.listen = address}); };
  };
  const std::string busy = serve().address();
  EXPECT_TRUE(server_->loopback());
  EXPECT_THAT(listening_on(busy),
              testing::ThrowsMessage<std::runtime_error>("Cannot listen on " + busy + ": Address already in use"));
  for (const char* address : {"", "9324", "127.0.0.1", "127.0.0.1:65536", ":9324", "::1:9324"}) {
    EXPECT_THAT(listening_on(address), testing::ThrowsMessage<std::runtime_error>(HasSubstr("expected host:port")));
  }
}

}  // namespace
}  // namespace sluice::http
