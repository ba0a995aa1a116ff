#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <boost/json/value.hpp>

#include "base/time.h"
#include "schema/stored/body.pb.h"

// A message as JSON, in the form that an export writes and an import reads. The command line and the server check it
// with the same code. docs/moving.md describes the members.

namespace sluice {

// Limits on one request to import. The largest message that any API can store fits in one.
constexpr std::size_t import_messages_max = 100;
constexpr std::size_t import_values_max = 32'768;
constexpr std::size_t portable_bytes_max = 7 << 20;  // 1 MiB can take six times that in escapes.

struct PortableMessage {
  std::string channel;
  pb::Body body;
  std::optional<Instant> due_at;
  std::string repeat_key;
};

// Checks all that does not depend on the queue. Throws InvalidInput.
PortableMessage read_portable_message(const boost::json::value& value);

}  // namespace sluice
