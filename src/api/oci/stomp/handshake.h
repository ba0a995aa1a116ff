#pragma once

#include "base/time.h"
#include "stomp/frame.h"

namespace sluice::stomp {

constexpr std::string_view supported_versions = "1.0,1.1,1.2";

// What a CONNECT frame and the server agree on.
struct Terms {
  Version version = Version::v1_0;
  Millis server_beat{0};  // The longest that each side stays silent. 0 is no promise.
  Millis client_beat{0};
};

// Throws ProtocolError.
Terms negotiate(const Frame& connect);

Frame connected_frame(const Terms& terms);

}  // namespace sluice::stomp
