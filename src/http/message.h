#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "async/cancellation.h"
#include "async/task.h"
#include "base/answer_room.h"
#include "net/authority.h"
#include "net/undo.h"

namespace sluice::http {

struct Header {
  std::string_view name;
  std::string_view value;
};

// Valid until the handler's task ends.
struct Request {
  std::string_view method;
  std::string_view target;  // Exactly as received.
  std::string_view path;    // The target up to any '?', still percent-encoded, and without base_path.
  std::string_view query;   // What follows the '?'.
  std::vector<Header> headers;
  std::string body;  // A handler that has parsed it may free it.
  net::Peer peer;    // The client, as far as trusted proxies tell.

  // The path of --public-url, such as /sluice. The client may have put it before `path`, and a proxy may have removed
  // it.
  std::string_view base_path;

  // Fires when the client hangs up, or the server begins to stop.
  Cancellation cancellation;

  // The first header with this name, ignoring case.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;

  // The peer's scheme and the request's Host (else the address it came in on), such as http://127.0.0.1:9324.
  [[nodiscard]] std::string origin() const;

  std::string_view local_address;

  // What the handler reserves here stays reserved until its response is charged instead. Null without a connection.
  AnswerRoom* answer_room = nullptr;

  // The handler may set this. It is called unless the response is a success, and is sent whole.
  net::Undo undo;
  Instant undo_before = never;  // Later it may be too late, so a client that has stalled is cut off just before.
};

struct Response {
  int status = 200;
  std::string_view content_type;  // A literal. Empty sends none.
  // Names are literals. The server replaces control characters in values, so users' text cannot start a new header.
  std::vector<std::pair<std::string_view, std::string>> headers;
  std::string body;
};

// Called on the connection's loop, so from several threads at once.
using Handler = std::function<Task<Response>(Request& request)>;

}  // namespace sluice::http
