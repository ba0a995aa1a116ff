#include "http/server.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <string>

#include <fmt/format.h>

#include "http/request_reader.h"
#include "http/response_head.h"
#include "net/input_buffer.h"
#include "net/socket.h"
#include "telemetry/log.h"

namespace sluice::http {
namespace {

using boost::system::error_code;

// An enlarged input buffer shrinks after this long without input.
constexpr Millis shrink_delay = Seconds{1};

// idle -> receiving -> handling -> sending -> idle, or draining, or closed.
//
// A read is pending in every state, which is how a hang-up is noticed. It lives until its last read, write and handler
// have ended.
class HttpConnection final : public net::Connection, public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(net::Connections& group, net::Socket stream, const ServerOptions& options, const Handler& handler)
      : net::Connection(group), options_(options), handler_(handler), stream_(std::move(stream)), reader_(options_) {}
  ~HttpConnection() override { loop().cancel(timer_); }

  void start() {
    local_address_ = stream_.local_address();
    reader_.request().peer = stream_.peer();
    reader_.request().local_address = local_address_;
    enter(State::idle, std::min(options_.idle_timeout, options_.transfer_timeout));
    advance();
  }

  void stop() override {
    if (state_ == State::idle) return close();
    if (state_ == State::handling) return reader_.request().cancellation.cancel(Cancellation::Reason::stopping);
    deadline_ = std::min(deadline_, loop().now() + options_.closing_timeout);
    check_by(deadline_);
  }

 private:
  enum class State { idle, receiving, handling, sending, draining, closed };

  [[nodiscard]] bool wants_request() const { return state_ == State::idle || state_ == State::receiving; }

  // Processes the buffered input as far as the state allows, and keeps a read pending.
  void advance() {
    if (wants_request()) parse();
    if (state_ == State::draining) input_.consume(input_.unread().size());
    if (input_ended_ && (wants_request() || state_ == State::draining)) close();
    read();
    declare_memory();
  }

  void declare_memory() {
    const bool leaving = state_ == State::closed || refused_;
    hold(leaving ? 0 : input_.capacity() + reader_.held_bytes() + body_.capacity());
  }

  bool shed() override {
    if (state_ == State::handling) {
      reader_.request().cancellation.cancel(Cancellation::Reason::stopping);
      return false;
    }
    if (state_ == State::receiving) {
      refuse(plain_response(503, "The server is short of memory for requests in transit. Try again."));
    } else {
      close();
    }
    return true;
  }

  void read() {
    if (reading_ || input_ended_ || state_ == State::closed) return;
    if (input_.unread().size() > options_.header_bytes_max) return;  // Pipelined requests wait in the kernel.
    reading_ = true;
    const std::span<char> room = input_.make_room();
    if (input_.capacity() > net::InputBuffer::resting_bytes) {
      shrink_at_ = loop().now() + shrink_delay;
      check_by(shrink_at_);
    }
    stream_.read_some(
        room, [self = shared_from_this()](const error_code& error, std::size_t count) { self->on_read(error, count); });
  }

  void on_read(const error_code& error, std::size_t count) {
    reading_ = false;
    if (!refused_) input_.commit(count);
    if (error && error != boost::asio::error::operation_aborted) {
      // The client may only have half-closed the connection, so pending responses are still sent.
      input_ended_ = true;
      if (state_ == State::handling) reader_.request().cancellation.cancel(Cancellation::Reason::hung_up);
    }
    advance();
  }

  void parse() {
    std::string_view rest = input_.unread();
    const RequestReader::Progress progress = reader_.read(rest);
    input_.consume(input_.unread().size() - rest.size());
    switch (progress) {
      case RequestReader::Progress::idle: return;
      case RequestReader::Progress::partial:
        if (state_ == State::idle) enter(State::receiving, options_.transfer_timeout);
        return;
      case RequestReader::Progress::wants_continue:
        head_ = "HTTP/1.1 100 Continue\r\n\r\n";
        return send(State::receiving);
      case RequestReader::Progress::complete: spawn(handle(shared_from_this())); return;
      case RequestReader::Progress::refused: return refuse(reader_.refusal());
    }
  }

  Task<> handle([[maybe_unused]] std::shared_ptr<HttpConnection> keep_alive) {
    state_ = State::handling;
    deadline_ = never;
    Request& request = reader_.request();
    if (stopping()) request.cancellation.cancel(Cancellation::Reason::stopping);
    if (input_ended_) request.cancellation.cancel(Cancellation::Reason::hung_up);
    Response response;
    try {
      response = co_await handler_(request);
    } catch (const std::exception& error) {
      log_error(fmt::format("A {} request failed: {}", request.method, error.what()));
      response = plain_response(500, "The server failed to handle the request. Its log has the cause.");
    }
    const Persistence persistence = stopping() ? Persistence::close : reader_.persistence();
    prepare(std::move(response), persistence);
    reader_.reset();
    send(persistence == Persistence::close ? State::closed : State::idle);
    note_progress();
    declare_memory();
  }

  void refuse(Response response) {
    prepare(std::move(response), Persistence::close);
    reader_.reset();
    refused_ = true;
    input_.consume(input_.unread().size());
    input_.shrink_at_next_read();
    stream_.cancel();
    send(State::draining);
  }

  void prepare(Response response, Persistence persistence) {
    write_head(response, persistence, head_);
    if (status_allows_body(response.status) && reader_.request().method != "HEAD") body_ = std::move(response.body);
  }

  void send(State next) {
    enter(State::sending, options_.transfer_timeout);
    // Deferred until the other responses of the same commit are ready. Sent in one burst, they wake a client only once.
    loop().post([self = shared_from_this(), next] { self->send_from(0, next); });
  }

  void send_from(std::size_t sent, State next) {
    const std::size_t of_head = std::min(sent, head_.size());
    stream_.write_some(std::string_view(head_).substr(of_head), std::string_view(body_).substr(sent - of_head),
                       [self = shared_from_this(), sent, next](const error_code& error, std::size_t count) {
                         const bool ended = error || sent + count == self->head_.size() + self->body_.size();
                         if (ended) return self->on_sent(error, next);
                         self->send_from(sent + count, next);
                       });
  }

  void on_sent(const error_code& error, State next) {
    std::string().swap(body_);
    if (error || state_ == State::closed) return close();
    if (next == State::idle && stopping()) next = State::closed;
    if (next == State::closed && input_.unread().empty()) return close();

    if (next == State::idle) {
      enter(State::idle, options_.idle_timeout);
    } else if (next == State::receiving) {
      enter(State::receiving, options_.transfer_timeout);
    } else {
      // Closing while the client is still sending would reset the connection, and the client could lose our response.
      stream_.end_output();
      enter(State::draining, options_.closing_timeout);
    }
    advance();
  }

  void close() {
    state_ = State::closed;
    deadline_ = shrink_at_ = never;
    stream_.close();
  }

  void enter(State state, Millis timeout) {
    state_ = state;
    deadline_ = loop().now() + (stopping() ? std::min(timeout, options_.closing_timeout) : timeout);
    check_by(deadline_);
  }

  // Resets the timer only for an earlier time. Requests just postpone deadlines, which are rechecked when it fires.
  void check_by(Instant when) {
    if (when >= timer_.first) return;
    loop().cancel(timer_);
    timer_ = loop().run_at(when, [this] { check_deadlines(); });
  }

  void check_deadlines() {
    timer_ = {never, 0};
    const Instant now = loop().now();
    if (now >= deadline_) {
      if (state_ != State::receiving || stopping()) return close();
      refuse(plain_response(408, "The request took too long to arrive."));
    }
    if (now >= shrink_at_) shrink_input(now);
    check_by(std::min(deadline_, shrink_at_));
  }

  // Cancels the pending read, which uses the buffer. That would cancel a write too, so it is put off while sending.
  void shrink_input(Instant now) {
    shrink_at_ = state_ == State::sending ? now + shrink_delay : never;
    if (state_ == State::sending || !input_.unread().empty()) return;
    input_.shrink_at_next_read();
    stream_.cancel();
  }

  const ServerOptions& options_;
  const Handler& handler_;
  net::Socket stream_;
  std::string local_address_;
  State state_ = State::idle;

  net::InputBuffer input_;
  RequestReader reader_;
  bool reading_ = false;
  bool input_ended_ = false;
  bool refused_ = false;

  std::string head_;
  std::string body_;

  Instant deadline_ = never;
  Instant shrink_at_ = never;
  Loop::Timer timer_{never, 0};
};

}  // namespace

void Server::start(Handler handler) {
  handler_ = std::move(handler);
  accept_with([this](net::Connections& group, net::Socket socket) {
    std::make_shared<HttpConnection>(group, std::move(socket), options_, handler_)->start();
  });
}

}  // namespace sluice::http
