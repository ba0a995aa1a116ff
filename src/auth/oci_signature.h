#pragma once

#include "auth/keys.h"
#include "base/time.h"
#include "http/message.h"

namespace sluice::auth {

// Whether the request has an OCI-style signature, valid or not.
bool has_oci_signature(const http::Request& request);

// Returns the key that signed the request. Requires has_oci_signature(). Throws Denial.
KeyPtr verify_oci_signature(const http::Request& request, const KeyFinder& keys, Instant now);

}  // namespace sluice::auth
