#pragma once

#include <memory>
#include <string_view>

namespace sluice::stomp {

// A session's way to its client. The wire owns the session, so a task that holds it keeps both alive.
class Wire : public std::enable_shared_from_this<Wire> {
 public:
  virtual ~Wire() = default;

  virtual void write(std::string_view bytes) = 0;

  // Whether too much is waiting for the client to take it. Session::resume follows when that ends.
  [[nodiscard]] virtual bool congested() const = 0;

  // The session may now want frames, or have finished.
  virtual void review() = 0;
};

}  // namespace sluice::stomp
