#pragma once

#include <string>
#include <string_view>

#include "http/message.h"

namespace sluice::http {

// What the client must be told about the connection.
enum class Persistence {
  implied,     // HTTP/1.1 stays open.
  keep_alive,  // HTTP/1.0 asked to.
  close,
};

// A response of the server's own: one line of text.
Response plain_response(int status, std::string_view line);

constexpr bool status_allows_body(int status) { return status != 204 && status != 304; }

// Replaces `head` with the status line, the headers and the blank line.
void write_head(const Response& response, Persistence persistence, std::string& head);

}  // namespace sluice::http
