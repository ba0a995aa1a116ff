#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/oci/stomp/frame_reader.h"
#include "api/oci/stomp/handshake.h"
#include "api/oci/stomp/login.h"
#include "api/oci/stomp/subscription.h"
#include "api/oci/stomp/wire.h"
#include "broker/broker.h"

namespace sluice::stomp {

// The STOMP protocol logic for one client, without the I/O. Frames are pipelined to the broker in order, so that they
// share commits, and are answered in order. It runs on one loop.
class Session {
 public:
  Session(Broker& broker, const auth::Gate& gate, net::Peer peer, Wire& wire)
      : broker_(broker), login_(gate, std::move(peer)), wire_(wire) {}

  // Consumes frames from the front of `input` while wants_frames() is true.
  void read(std::string_view& input);

  // Stops reading frames and delivering messages. Pending frames are still answered, then `complaint` is sent as ERROR.
  void end(std::optional<std::string> complaint = std::nullopt);

  // Ends the subscriptions, as nothing more can be written.
  void stop_deliveries();

  // Call it when the wire is no longer congested.
  void resume();

  [[nodiscard]] bool wants_frames() const;
  [[nodiscard]] bool between_frames() const { return reader_.between_frames(); }
  [[nodiscard]] bool ending() const { return ending_; }
  [[nodiscard]] bool finished() const { return ending_ && answers_.empty(); }

  [[nodiscard]] std::size_t held_bytes() const { return reader_.held_bytes() + bytes_underway_; }

  // The size of the frames that are not yet answered, with the one that is being read at its expected size.
  [[nodiscard]] std::size_t request_bytes() const { return reader_.expected_bytes() + bytes_underway_; }
  [[nodiscard]] bool has_frames_underway() const { return !answers_.empty(); }
  void reserve_frame() { reader_.reserve_body(); }

  // Present once connected.
  [[nodiscard]] const std::optional<Terms>& terms() const { return terms_; }

 private:
  struct Answer {
    std::optional<std::string> receipt;
    std::optional<std::string> complaint;
    bool ready = false;
  };

  [[nodiscard]] Version version() const { return terms_ ? terms_->version : Version::v1_0; }

  Answer& owe_answer(const Frame& frame);
  Task<> handle(Frame frame);
  Task<> dispatch(Frame frame);
  void let_next_frame_follow();
  void connect(const Frame& frame);
  void review_login();
  Task<> publish(Frame frame);
  Task<> settle(Frame frame);
  void subscribe(const Frame& frame);
  void unsubscribe(const Frame& frame);
  Task<> serve(std::shared_ptr<Subscription> subscription);
  void send_ready_answers();

  Broker& broker_;
  Login login_;
  Wire& wire_;
  FrameReader reader_;
  std::optional<Terms> terms_;
  std::map<std::string, std::shared_ptr<Subscription>, std::less<>> subscriptions_;
  std::deque<Answer> answers_;  // One for each frame under way.
  std::size_t bytes_underway_ = 0;
  bool submitting_ = false;  // A frame is waiting before it reaches the broker's line, and the next must not pass it.
  bool ending_ = false;
  bool complained_ = false;
};

}  // namespace sluice::stomp
