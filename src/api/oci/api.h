#pragma once

#include "api/common/call.h"

// OCI Queue's REST API, version 20210201: the admin and data planes on one port.

namespace sluice::oci {

bool serves(const http::Request& request);
Task<http::Response> handle(const api::Context& context, http::Request& request);

}  // namespace sluice::oci
