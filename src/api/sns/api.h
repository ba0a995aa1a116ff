#pragma once

#include "api/aws/service.h"

namespace sluice::sns {

// Amazon SNS. Serve it with aws::handle.
const aws::Service& service();

// Whether it is exactly a SubscribeURL or an UnsubscribeURL, with no credentials, and so can do nothing else.
bool is_link(const http::Request& request);

// The SigningCertURL.
bool is_for_certificate(const http::Request& request);
Task<http::Response> serve_certificate(const api::Context& context, const http::Request& request);

}  // namespace sluice::sns
