#pragma once

#include "auth/keys.h"
#include "base/time.h"
#include "http/message.h"

namespace sluice::auth {

// Whether the request is signed as OCI's SDKs sign, rightly or not.
bool has_oci_signature(const http::Request& request);

// The key that signed such a request. Throws Denial.
KeyPtr verify_oci_signature(const http::Request& request, const KeySet& keys, Instant now);

}  // namespace sluice::auth
