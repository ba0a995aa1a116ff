#pragma once

#include <string>
#include <string_view>

#include "http/message.h"

namespace sluice::http {

// Selects the response's Connection header.
enum class Persistence {
  implied,     // No header: HTTP/1.1 stays open by default.
  keep_alive,  // An HTTP/1.0 client asked for keep-alive.
  close,
};

// A plain-text response of one line.
Response plain_response(int status, std::string_view line);

constexpr bool status_allows_body(int status) { return status != 204 && status != 304; }

// Replaces `head` with the status line, the headers and the blank line.
void write_head(const Response& response, Persistence persistence, std::string& head);

}  // namespace sluice::http
