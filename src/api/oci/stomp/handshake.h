#pragma once

#include "api/oci/stomp/frame.h"
#include "base/time.h"

namespace sluice::stomp {

constexpr std::string_view supported_versions = "1.0,1.1,1.2";

// The parameters negotiated by CONNECT.
struct Terms {
  Version version = Version::v1_0;
  Millis server_beat{0};  // Each side's heart-beat interval. 0 means no heart-beats.
  Millis client_beat{0};
};

// Throws ProtocolError.
Terms negotiate(const Frame& connect);

Frame connected_frame(const Terms& terms);

}  // namespace sluice::stomp
