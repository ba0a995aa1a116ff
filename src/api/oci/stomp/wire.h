#pragma once

#include <memory>
#include <string_view>

#include "net/undo.h"

namespace sluice::stomp {

// The connection as a session sees it. It owns the session, so a task that holds it keeps both alive.
class Wire : public std::enable_shared_from_this<Wire> {
 public:
  virtual ~Wire() = default;

  // `undo` may be null. It is called if these bytes are certainly not all sent.
  virtual void write(std::string_view bytes, net::Undo undo) = 0;

  // Whether too much output is unsent. Session::resume is called when that is no longer so.
  [[nodiscard]] virtual bool congested() const = 0;

  // Tells the connection to recheck the session, which may now want frames or have finished.
  virtual void review() = 0;
};

}  // namespace sluice::stomp
