#include "api/oci/stomp/server.h"

#include <algorithm>
#include <memory>

#include "api/oci/stomp/limits.h"
#include "api/oci/stomp/session.h"
#include "async/await.h"
#include "base/transit_shares.h"
#include "net/input_buffer.h"
#include "net/output_queue.h"
#include "net/socket.h"

namespace sluice::stomp {
namespace {

using std::error_code;

// Allowed on top of twice the heart-beat interval, so that a brief stall at either end does not drop the client.
constexpr Millis heart_beat_grace = Seconds{1};

// Moves bytes between a socket and a session, and runs the timers. It lives until its last read, write and task end.
class StompConnection final : public net::Connection, public Wire {
 public:
  StompConnection(net::Connections& group, net::Socket socket, Broker& broker, const auth::Gate& gate,
                  const ServerOptions& options)
      : Connection(group),
        options_(options),
        socket_(std::move(socket)),
        session_(broker, gate, socket_.peer(), *this) {
    socket_.send_keep_alives();  // Detects dead clients that send no heart-beats.
  }
  ~StompConnection() override { loop().cancel(timer_); }

  void stop() override {
    closing_.cancel(Cancellation::Reason::stopping);
    session_.end("The server is stopping.");
  }

  void write(std::string_view bytes, net::Undo undo) override {
    if (output_ended_) {
      if (undo) spawn(net::run_undo(std::move(undo), shared_from_this()));
    } else {
      bytes.copy(output_.extend(bytes.size(), std::move(undo)), bytes.size());
      declare_memory();
    }
    review();
  }

  [[nodiscard]] bool congested() const override { return output_.size() > unsent_bytes_max; }

  // Deferred, so that the session is never re-entered, and the frames that it writes in one step are sent together.
  void review() override {
    if (std::exchange(review_due_, true)) return;
    loop().post([this, self = shared_from_this()] {
      advance();
      review_due_ = false;
    });
  }

 private:
  void advance() {
    if (!socket_.is_open()) return;
    if (!waiting_for_room_) take_frames();
    const bool has_room = find_room();
    send();
    if (session_.finished()) {
      closing_since_ = std::min(closing_since_, loop().now());
      if (output_.size() == 0 && input_ended_) return close();
      // Closing while the client is still sending would reset the connection, and it could lose our last frames.
      if (output_.size() == 0) socket_.end_output();
    }
    if (has_room) receive();
    set_timer();
    declare_memory();
  }

  void declare_memory() { hold(input_.capacity() + session_.held_bytes(), output_.held_bytes()); }

  // Returns whether to read on. Frames under way free their own room, so it waits in line only once they are answered.
  bool find_room() {
    if (waiting_for_room_) return false;
    const std::size_t cost = net::RequestRoom::cost_of(session_.request_bytes());
    if (request_room().try_resize(cost)) {
      if (cost > transit::small_bytes_max) session_.reserve_frame();
      return true;
    }
    input_.shrink_at_next_read();
    if (session_.has_frames_underway()) return false;
    if (crowded(transit::waiting_requests)) {
      session_.end(std::string(net::no_room_message));
      return true;
    }
    spawn(wait_for_room(shared_from_this(), cost));
    return false;
  }

  Task<> wait_for_room([[maybe_unused]] std::shared_ptr<Wire> keep_alive, std::size_t cost) {
    waiting_for_room_ = true;
    request_room().clear();
    co_await sleep_for(Millis{0}, closing_);  // A review is ignored while one is running.
    const bool found = co_await request_room().wait_for(cost, closing_);
    waiting_for_room_ = false;
    heard_at_ = loop().now();
    if (!found) session_.end(std::string(net::no_room_message));
    review();
  }

  void shed_input() override {
    if (!session_.between_frames() && !session_.has_frames_underway()) session_.end(std::string(net::no_room_message));
  }

  void shed_output() override {
    if (writing_) close();
  }

  void take_frames() {
    std::string_view rest = input_.unread();
    if (!rest.empty()) heard_at_ = loop().now();  // Input held back by us does not count as silence.
    session_.read(rest);
    if (session_.ending()) rest = {};
    input_.consume(input_.unread().size() - rest.size());
    input_.trim();
    if (input_ended_ && rest.empty()) session_.end();
  }

  void receive() {
    if (receiving_ || input_ended_ || !input_.unread().empty()) return;
    receiving_ = true;
    if (request_room().bytes() == 0 && crowded(transit::waiting_requests)) input_.shrink_at_next_read();
    socket_.read_some(input_, [this, self = shared_from_this()](const error_code& error, std::size_t count) {
      receiving_ = false;
      note_input(count);
      if (error) input_ended_ = true;
      review();
    });
  }

  void send() {
    if (writing_ || output_.size() == 0) return;
    writing_ = true;
    wrote_at_ = loop().now();
    socket_.write_some(
        output_.begin_write(), {},
        [this, self = shared_from_this()](const error_code& error, std::size_t count) { on_sent(error, count); });
  }

  // After a write error, output is discarded, but the frames that the client already sent are still processed.
  void on_sent(const error_code& error, std::size_t count) {
    const bool was_congested = congested();
    writing_ = false;
    note_output(count);
    output_.consume(count, socket_);
    if (error || output_ended_) abandon_output();
    if (was_congested && !congested()) session_.resume();
    review();
  }

  // A pending write still uses the output, and may have succeeded, so the rest is left to its handler.
  void abandon_output() {
    if (!std::exchange(output_ended_, true)) lost_bytes_ = socket_.lost_bytes();
    session_.stop_deliveries();
    if (!writing_) output_.abandon(lost_bytes_, shared_from_this());
    declare_memory();
  }

  void close() {
    closing_.cancel(Cancellation::Reason::hung_up);
    abandon_output();
    session_.end();
    loop().cancel(timer_);
    socket_.close();
  }

  [[nodiscard]] Instant beat_due() const {
    const Millis interval = session_.terms().value_or(Terms()).server_beat;
    const bool beats = interval != Millis{0} && !writing_ && !output_ended_ && !session_.ending();
    return beats ? wrote_at_ + interval * 3 / 4 : never;
  }

  [[nodiscard]] Instant silence_deadline() const {
    if (!receiving_ || session_.ending()) return never;
    const std::optional<Terms>& terms = session_.terms();
    if (!terms) return opened_at_ + options_.transfer_timeout;
    const Instant for_frame = session_.between_frames() ? never : heard_at_ + options_.transfer_timeout;
    if (terms->client_beat == Millis{0}) return for_frame;
    return std::min(for_frame, heard_at_ + 2 * terms->client_beat + heart_beat_grace);
  }

  [[nodiscard]] Instant closing_deadline() const {
    if (closing_since_ != never) return closing_since_ + options_.closing_timeout;
    return writing_ ? wrote_at_ + options_.transfer_timeout : never;
  }

  // Resets the timer only for an earlier time. Traffic just postpones deadlines, which are rechecked when it fires.
  void set_timer() {
    const Instant next = std::min({beat_due(), silence_deadline(), closing_deadline()});
    if (next >= timer_.first) return;
    loop().cancel(timer_);
    timer_ = loop().run_at(next, [this] { on_timer(); });
  }

  void on_timer() {
    timer_ = {never, 0};
    const Instant now = loop().now();
    if (now >= closing_deadline()) return close();
    if (now >= silence_deadline()) session_.end("The client was silent for too long.");
    if (now >= beat_due()) write("\n", nullptr);
    review();
  }

  const ServerOptions& options_;
  net::Socket socket_;
  Session session_;
  bool review_due_ = false;

  net::InputBuffer input_;
  bool receiving_ = false;
  bool input_ended_ = false;
  bool waiting_for_room_ = false;
  Cancellation closing_;

  net::OutputQueue output_;
  std::size_t lost_bytes_ = 0;
  bool writing_ = false;
  bool output_ended_ = false;

  Instant opened_at_ = loop().now();
  Instant heard_at_ = opened_at_;
  Instant wrote_at_ = opened_at_;
  Instant closing_since_ = never;
  Loop::Timer timer_{never, 0};
};

}  // namespace

void Server::start(Broker& broker, const auth::Gate& gate) {
  accept_with([this, &broker, &gate](net::Connections& group, net::Socket socket) {
    std::make_shared<StompConnection>(group, std::move(socket), broker, gate, options_)->review();
  });
}

}  // namespace sluice::stomp
