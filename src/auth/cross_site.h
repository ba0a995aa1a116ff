#pragma once

#include <optional>
#include <string_view>

#include "http/message.h"

// A browser will carry any page's requests to a server on loopback. These tell such requests from a client's own, and
// give the reason to refuse one.

namespace sluice::auth {

// Whether another site's page, or a link from outside the browser, caused it.
std::optional<std::string_view> find_foreign_origin(const http::Request& request);

// Whether it is addressed to a name that an outsider could have pointed at this machine, which would make the browser
// take the server for the outsider's own site. `own_name` is one that the operator vouches for.
std::optional<std::string_view> find_foreign_host(const http::Request& request, std::string_view own_name);

}  // namespace sluice::auth
