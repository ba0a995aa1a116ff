#include "http/server.h"

#include <algorithm>
#include <exception>
#include <memory>
#include <string>

#include <fmt/format.h>

#include "async/await.h"
#include "base/prefetch.h"
#include "base/transit_shares.h"
#include "http/cors.h"
#include "http/forwarding.h"
#include "http/request_reader.h"
#include "http/response_head.h"
#include "net/input_buffer.h"
#include "net/socket.h"
#include "telemetry/log.h"

namespace sluice::http {
namespace {

using std::error_code;

// A large request gets its room only once this much has come, so that merely announcing one takes nobody's room.
constexpr std::size_t earnest_bytes = 16 << 10;

// The kernel sends a shorter response at once, so it need not be remembered once written.
constexpr std::size_t promptly_sent_bytes_max = 16 << 10;
constexpr std::size_t undo_bytes = 4 << 10;

// idle -> receiving (-> waiting for room -> receiving) -> handling -> sending -> idle, or draining, or closed.
//
// A read is pending in every state but waiting, which is how a hang-up is noticed. It lives until its last read, write
// and handler have ended.
class HttpConnection final : public net::Connection, public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(net::Connections& group, net::Socket stream, const ServerOptions& options, const Handler& handler)
      : net::Connection(group),
        options_(options),
        handler_(handler),
        stream_(std::move(stream)),
        reader_(options_),
        answer_room_(memory().buffers) {}
  ~HttpConnection() override { loop().cancel(timer_); }

  void start() {
    local_address_ = stream_.local_address();
    peer_ = stream_.peer();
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
  enum class State { idle, receiving, waiting, handling, sending, draining, closed };

  [[nodiscard]] bool wants_request() const { return state_ == State::idle || state_ == State::receiving; }

  // Processes the buffered input as far as the state allows, and keeps a read pending.
  void advance() {
    if (wants_request()) parse();
    if (state_ == State::draining || refused_) input_.consume(input_.unread().size());
    input_.trim();
    if (input_ended_ && (wants_request() || state_ == State::draining)) close();
    read();
    declare_memory();
  }

  void declare_memory() {
    const std::size_t copies = state_ == State::handling ? copied_bytes_ : 0;
    hold(input_.capacity() + reader_.held_bytes() + copies + (undo_ && body_.empty() ? undo_bytes : 0),
         body_.capacity());
  }

  void shed_input() override {
    if (state_ == State::handling) reader_.request().cancellation.cancel(Cancellation::Reason::stopping);
    if (state_ == State::receiving) refuse(plain_response(503, net::no_room_message));
    declare_memory();
  }

  void shed_output() override { close(); }

  void read() {
    if (reading_ || input_ended_ || state_ == State::waiting || state_ == State::closed) return;
    if (input_.unread().size() > options_.header_bytes_max) return;  // Pipelined requests wait in the kernel.
    reading_ = true;
    if (request_room().bytes() == 0 && crowded(transit::waiting_requests)) input_.shrink_at_next_read();
    stream_.read_some(input_, [self = shared_from_this()](const error_code& error, std::size_t count) {
      self->on_read(error, count);
    });
  }

  void on_read(const error_code& error, std::size_t count) {
    prefetch(*this);
    reading_ = false;
    note_input(count);
    if (error && error != std::errc::operation_canceled) {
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
    if (progress != RequestReader::Progress::idle) undo_ = nullptr;
    switch (progress) {
      case RequestReader::Progress::idle: return;
      case RequestReader::Progress::partial:
        if (state_ == State::idle) enter(State::receiving, options_.transfer_timeout);
        find_room(false);
        return;
      case RequestReader::Progress::wants_continue:
        head_ = "HTTP/1.1 100 Continue\r\n\r\n";
        return send(State::receiving);
      case RequestReader::Progress::complete:
        if (find_room(true)) spawn(handle(shared_from_this()));
        return;
      case RequestReader::Progress::refused: return refuse(reader_.refusal());
    }
  }

  // Returns false if the request has been refused, or must wait.
  bool find_room(bool complete) {
    const std::size_t received = reader_.received_bytes() + (complete ? 0 : input_.unread().size());
    if (net::RequestRoom::cost_of(received) == 0) return true;
    const std::size_t cost = net::RequestRoom::cost_of(reader_.expected_bytes());
    const bool large = cost > transit::small_bytes_max;
    const bool may_linger = !crowded(transit::waiting_requests);
    if (large && !complete && reader_.request().body.size() < earnest_bytes && may_linger) return true;
    if (large && complete) input_.shrink_at_next_read();  // Or the next one would be read far ahead of its room.
    if (request_room().try_resize(cost)) {
      reader_.reserve_body();
      return true;
    }
    if (may_linger) {
      spawn(wait_for_room(shared_from_this(), cost));
    } else {
      refuse(plain_response(503, net::no_room_message));
    }
    return false;
  }

  Task<> wait_for_room([[maybe_unused]] std::shared_ptr<HttpConnection> keep_alive, std::size_t cost) {
    enter(State::waiting, options_.transfer_timeout);
    request_room().clear();
    input_.shrink_at_next_read();
    // Never resumed within parse(), which the rest of this would enter again.
    co_await sleep_for(Millis{0}, closing_);
    const bool found = co_await request_room().wait_for(cost, closing_);
    if (state_ != State::waiting) co_return;
    if (found) {
      enter(State::receiving, options_.transfer_timeout);
    } else {
      refuse(plain_response(503, net::no_room_message));
    }
    advance();
  }

  Task<> handle([[maybe_unused]] std::shared_ptr<HttpConnection> keep_alive) {
    state_ = State::handling;
    deadline_ = never;
    Request& request = reader_.request();
    request.local_address = local_address_;
    request.answer_room = &answer_room_;
    copied_bytes_ = 2 * request.body.size();
    request.peer = peer_;  // A proxy's connection carries many clients' requests.
    believe_proxies(request, options_.admission.trusted_proxies);
    if (stopping()) request.cancellation.cancel(Cancellation::Reason::stopping);
    if (input_ended_) request.cancellation.cancel(Cancellation::Reason::hung_up);
    Response response;
    try {
      response = co_await handler_(request);
    } catch (const std::exception& error) {
      log_error(fmt::format("A {} request failed: {}", request.method, error.what()));
      response = plain_response(500, "The server failed to handle the request. Its log has the cause.");
    }
    if (answer_room_.contents().bytes == 0 && !try_hold_output(response.body.capacity()))
      response = plain_response(503, net::no_room_message);
    const bool failed = response.status >= 400;
    undo_ = std::exchange(request.undo, nullptr);
    shed_stalled_output_before(request.undo_before);
    if (failed && undo_) {
      net::Undo undo = std::exchange(undo_, nullptr);
      co_await undo();
    }

    // Refused polls must not stay on as idle connections, and keep new clients out.
    const bool dismissed = stopping() || (failed && crowded(transit::parked_polls - 1));
    const Persistence persistence = dismissed ? Persistence::close : reader_.persistence();
    prepare(std::move(response), persistence);
    reader_.reset();
    request_room().clear();
    send(persistence == Persistence::close ? State::closed : State::idle);
    declare_memory();
    answer_room_.clear();
  }

  void refuse(Response response) {
    prepare(std::move(response), Persistence::close);
    reader_.reset();
    request_room().clear();
    refused_ = true;
    input_.consume(input_.unread().size());
    input_.trim();
    input_.shrink_at_next_read();
    stream_.cancel();
    send(State::draining);
  }

  void prepare(Response response, Persistence persistence) {
    add_cors_headers(reader_.request(), options_.admission.allowed_origins, response);
    write_head(response, persistence, head_);
    if (status_allows_body(response.status) && reader_.request().method != "HEAD") body_ = std::move(response.body);
  }

  void send(State next) {
    enter(State::sending, options_.transfer_timeout);
    after_sending_ = next;
    sent_ = 0;
    // Deferred until the other responses of the same commit are ready. Sent in one burst, they wake a client only once.
    loop().post([self = shared_from_this()] { self->send_rest(); });
  }

  void send_rest() {
    const std::size_t of_head = std::min(sent_, head_.size());
    stream_.write_some(std::string_view(head_).substr(of_head), std::string_view(body_).substr(sent_ - of_head),
                       [self = shared_from_this()](const error_code& error, std::size_t count) {
                         self->note_output(count);
                         self->sent_ += count;
                         const bool ended = error || self->sent_ == self->head_.size() + self->body_.size();
                         ended ? self->on_sent(error, self->after_sending_) : self->send_rest();
                       });
  }

  void on_sent(const error_code& error, State next) {
    if (error && undo_) spawn(net::run_undo(std::exchange(undo_, nullptr), shared_from_this()));
    if (body_.size() <= promptly_sent_bytes_max) undo_ = nullptr;
    std::string().swap(head_);
    std::string().swap(body_);
    declare_memory();
    if (error || state_ == State::closed) return close();
    if (next == State::idle && stopping()) next = State::closed;
    // While the kernel may hold part of a response that can be undone, stay to see whether the client resets.
    if (next == State::closed && input_.unread().empty() && !undo_) return close();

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
    // A response that is still being written is undone when its write fails.
    if (undo_ && body_.empty() && stream_.lost_bytes() != 0)
      spawn(net::run_undo(std::exchange(undo_, nullptr), shared_from_this()));
    closing_.cancel(Cancellation::Reason::hung_up);
    state_ = State::closed;
    deadline_ = never;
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
    check_by(deadline_);
  }

  const ServerOptions& options_;
  const Handler& handler_;
  net::Socket stream_;
  net::Peer peer_;
  std::string local_address_;
  State state_ = State::idle;

  net::InputBuffer input_;
  RequestReader reader_;
  std::size_t copied_bytes_ = 0;  // A request that is being handled has been copied twice.
  bool reading_ = false;
  bool input_ended_ = false;
  bool refused_ = false;
  Cancellation closing_;

  AnswerRoom answer_room_;
  net::Undo undo_;  // For the response that is being written, or that the kernel may still hold.
  std::string head_;
  std::string body_;
  std::size_t sent_ = 0;  // Of the two together.
  State after_sending_ = State::idle;

  Instant deadline_ = never;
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
