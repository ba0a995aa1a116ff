#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cluster/membership/timing.h"
#include "cluster/transport/network.h"
#include "net/input_buffer.h"
#include "net/output_queue.h"
#include "schema/wire/peers.pb.h"
#include "store/roster.h"

namespace sluice::cluster {

constexpr std::uint32_t peer_protocol = 1;
constexpr std::size_t greeting_nonce_bytes = 16;

// Settings shared by all of this node's peer connections.
struct PeerSettings {
  std::string secret;
  Timing timing;
};

// One end of a connection between nodes, on one loop. It closes if the other end is silent for takeover_after, or has
// not authenticated within that time.
class Wire : public std::enable_shared_from_this<Wire> {
 public:
  enum class Side { caller, listener };

  Wire(Loop& loop, std::unique_ptr<Stream> stream, Side side, Timing timing);
  virtual ~Wire() = default;

  // Call it once, as soon as a shared_ptr owns this.
  void start();
  void close(std::string_view cause);
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool trusted() const { return trusted_; }

 protected:
  void send(const google::protobuf::MessageLite& message, net::Undo undo = nullptr);
  [[nodiscard]] std::size_t input_bytes() const { return input_.capacity(); }
  [[nodiscard]] std::size_t output_bytes() const { return output_.held_bytes(); }
  void trust() { trusted_ = true; }

  // An HMAC that shows that one side knows the secret. It is bound to these nonces, this listener and this TLS session,
  // which defeats replay and man-in-the-middle attacks.
  [[nodiscard]] std::string proof(Side side, std::string_view secret, std::string_view nonces, NodeId listener) const;

  virtual void on_message(std::string_view bytes) = 0;
  virtual void on_tick() {}
  virtual void on_written() {}
  virtual void on_closed(std::string_view cause) = 0;

  Loop& loop_;

 private:
  void start_clock();
  void tick();
  void read();
  void take_messages();
  void write();

  Millis tick_period_;
  std::unique_ptr<Stream> stream_;
  const Side side_;
  net::InputBuffer input_;
  net::OutputQueue output_;
  std::size_t lost_bytes_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  bool trusted_ = false;
  bool closed_ = false;
  int silent_ticks_ = 0;  // Ticks, not time, so that a stall of this process does not count against the peer.
  Loop::Timer timer_{never, 0};
};

inline bool parse_message(google::protobuf::MessageLite& message, std::string_view bytes) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace sluice::cluster
