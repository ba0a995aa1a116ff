#pragma once

#include <string>

#include "api/oci/address.h"
#include "api/oci/stomp/frame.h"
#include "auth/gate.h"
#include "broker/messages.h"

namespace sluice::stomp {

// A destination header: a queue's OCID, perhaps followed by a slash and a channel.
struct Destination {
  std::string ocid;
  oci::Address address;
  std::string channel;
};

// These throw ProtocolError, oci::Error or auth::Denial.
Destination read_destination(const Frame& frame, const Catalog& catalog);

struct Publication {
  QueuePtr queue;
  Outgoing message;
};
Publication read_publication(Frame send, const Catalog& catalog, const auth::Caller& caller);

}  // namespace sluice::stomp
