#include "http/response_head.h"

#include <algorithm>
#include <ctime>

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

namespace sluice::http {
namespace {

constexpr std::size_t typical_head_bytes = 220;

// Uses the system clock, not the loop's, because SDKs correct their signing time from this header.
const std::string& date_line() {
  thread_local std::time_t formatted_at = 0;
  thread_local std::string line;
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    formatted_at = now;
    line = absl::FormatTime("Date: %a, %d %b %Y %H:%M:%S GMT\r\n", absl::FromTimeT(now), absl::UTCTimeZone());
  }
  return line;
}

}  // namespace

Response plain_response(int status, std::string_view line) {
  return {.status = status, .content_type = "text/plain; charset=utf-8", .body = std::string(line) + '\n'};
}

void write_head(const Response& response, Persistence persistence, std::string& head) {
  head.reserve(typical_head_bytes);
  if (response.status == 200) {
    head.assign("HTTP/1.1 200 OK\r\n");
  } else {
    const auto reason = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(response.status));
    head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, std::string_view(reason));
  }
  head.append(date_line());
  if (!response.content_type.empty()) head.append("Content-Type: ").append(response.content_type).append("\r\n");
  if (status_allows_body(response.status)) {
    head.append("Content-Length: ").append(fmt::format_int(response.body.size()).c_str()).append("\r\n");
  }
  for (const auto& [name, value] : response.headers) {
    head.append(name).append(": ").append(value);
    std::replace_if(head.end() - std::ssize(value), head.end(), absl::ascii_iscntrl, ' ');
    head.append("\r\n");
  }
  if (persistence == Persistence::keep_alive) head.append("Connection: keep-alive\r\n");
  if (persistence == Persistence::close) head.append("Connection: close\r\n");
  head.append("\r\n");
}

}  // namespace sluice::http
