#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/api.h"
#include "sqs/call.h"
#include "sqs/errors.h"

namespace sluice::admin {

namespace json = boost::json;

using sqs::Error;

namespace errors {

constexpr sqs::ErrorKind no_such_queue{"", "NoSuchQueue", 404};
constexpr sqs::ErrorKind not_found{"", "NotFound", 404};
constexpr sqs::ErrorKind method_not_allowed{"", "MethodNotAllowed", 405};
constexpr sqs::ErrorKind conflict{"", "Conflict", 409};

}  // namespace errors

// What a route has to work with. It is an SQS call too, so that SQS's checks can be used as they are.
struct Call : sqs::Call {
  const Options& server;
  std::vector<std::string> path_arguments;
  std::map<std::string, std::string, std::less<>> query;  // Without empty values.

  // These throw Error if the parameter is given and bad.
  [[nodiscard]] std::string_view text(std::string_view name) const;
  [[nodiscard]] std::uint32_t number(std::string_view name, std::uint32_t fallback, std::uint32_t high) const;
  [[nodiscard]] Selector selector() const;  // From `channel` or `prefix`.

  // The value's place among the choices. The first is the default.
  [[nodiscard]] int choice(std::string_view name, const std::vector<std::string_view>& choices) const;
};

}  // namespace sluice::admin
