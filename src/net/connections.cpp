#include "net/connections.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/transit_shares.h"
#include "net/socket.h"
#include "telemetry/log.h"

namespace sluice::net {
namespace {

constexpr std::size_t small_output_bytes_max = 16 << 10;

// A client is stalled once it has not moved this part of what it holds for so long. A reader gets longer, since it has
// messages to process, and the kernel reports its progress in large steps.
constexpr std::size_t steps_of_progress = 64;
constexpr Millis input_stall{500};
constexpr Millis output_stall{5000};
constexpr Millis pace_check_interval{100};

}  // namespace

Connection::Connection(Connections& group)
    : group_(group),
      slot_(std::move(group.opening_)),
      request_room_(group.capacity_),
      output_charge_(group.capacity_.memory().buffers) {
  group_.members_.insert(this);
}

Connection::~Connection() {
  if (pace_timer_) loop().cancel(*pace_timer_);
  group_.members_.erase(this);
  if (group_.stopped_ && group_.members_.empty()) group_.stopped_->set_value();
}

void Connection::hold(std::size_t input_bytes, std::size_t output_bytes) {
  output_charge_.set(output_bytes > small_output_bytes_max ? output_bytes : 0);
  slot_->hold(input_bytes - std::min(input_bytes, request_room_.bytes()) + output_bytes - output_charge_.bytes());
  input_pace_.follow(request_room_.bytes(), loop());
  output_pace_.follow(output_charge_.bytes(), loop());
  watch_pace();
}

bool Connection::try_hold_output(std::size_t bytes) {
  if (bytes <= small_output_bytes_max) return true;
  if (output_charge_.try_add(bytes, transit::ceiling_for(bytes, memory().buffers))) return true;
  memory().buffers.note_shortage();
  return false;
}

bool Connection::crowded(std::uint64_t eighths) const {
  return memory().connections.used() > transit::eighths_of(memory().connections, eighths);
}

void Connection::note_input(std::size_t bytes) {
  if (bytes != 0) slot_->note_handshake_done();
  input_pace_.note(bytes, loop());
}

void Connection::note_output(std::size_t bytes) { output_pace_.note(bytes, loop()); }

void Connection::watch_pace() {
  if (pace_timer_ || (input_pace_.held == 0 && output_pace_.held == 0)) return;
  input_pace_.shortages = request_room_.shortages();
  output_pace_.shortages = memory().buffers.shortages();
  pace_timer_ = loop().run_at(loop().now() + pace_check_interval, [this] { check_pace(); });
}

// Each holder checks itself, so that a shortage on one loop frees memory on any other.
void Connection::check_pace() {
  const Instant now = loop().now();
  if (input_pace_.stalled_since(now - input_stall) && input_pace_.shortages != request_room_.shortages()) shed_input();
  const bool due = now < output_due_ && now + Seconds{1} >= output_due_;
  const bool wanted = output_pace_.shortages != memory().buffers.shortages();
  if (output_pace_.stalled_since(now - output_stall) && (wanted || due)) shed_output();
  pace_timer_.reset();
  watch_pace();
}

void Connection::Pace::follow(std::size_t held_now, const Loop& loop) {
  if (std::exchange(held, held_now) != 0 || held == 0) return;
  moved = 0;
  moved_at = loop.now();
}

void Connection::Pace::note(std::size_t bytes, const Loop& loop) {
  moved += bytes;
  if (held == 0 || moved < held / steps_of_progress) return;
  moved = 0;
  moved_at = loop.now();
}

// The slot is taken here, so that the acceptor sees it before it accepts another.
void Connections::adopt(FileDescriptor accepted) {
  Certificate certificate = tls_ ? tls_->certificate() : nullptr;
  auto slot = std::make_unique<ConnectionSlot>(capacity_, certificate != nullptr);
  loop_.post(
      [this, accepted = std::move(accepted), certificate = std::move(certificate), slot = std::move(slot)]() mutable {
        try {
          Socket socket(loop_, std::move(accepted), certificate);
          opening_ = std::move(slot);
          open_(*this, std::move(socket));
        } catch (const std::system_error& error) {
          log_warning(fmt::format("Dropped a new connection: {}", error.what()));
        }
      });
}

std::future<void> Connections::stop() {
  std::promise<void> stopped;
  std::future<void> future = stopped.get_future();
  loop_.post([this, stopped = std::move(stopped)]() mutable {
    stopped_ = std::move(stopped);
    if (members_.empty()) stopped_->set_value();
    for (Connection* connection : members_) connection->stop();
  });
  return future;
}

}  // namespace sluice::net
