#include "sqs/json_protocol.h"

#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "http/json_size.h"
#include "sqs/characters.h"

namespace sluice::sqs {
namespace {

constexpr std::string_view target_prefix = "AmazonSQS.";
constexpr std::size_t json_depth_max = 16;  // The deepest input, an attribute in a batch, has 6 levels.

json::object parse_json_input(std::string_view body, const json::storage_ptr& memory) {
  if (body.empty()) return json::object(memory);
  if (http::has_too_many_json_values(body)) {
    throw Error(errors::malformed_input, "The request's body has more than {} values.", http::json_values_max);
  }
  json::parse_options options;
  options.max_depth = json_depth_max;
  boost::system::error_code error;
  json::value input = json::parse(body, error, memory, options);
  if (error) throw Error(errors::malformed_input, "The request's body is not valid JSON: {}.", error.message());
  if (!input.is_object()) throw Error(errors::malformed_input, "The request's body must be a JSON object.");
  return std::move(input.get_object());
}

}  // namespace

ActionRequest parse_json_request(const http::Request& request, std::string_view target,
                                 const json::storage_ptr& memory) {
  if (request.method != "POST") throw Error(errors::missing_action, "A request with X-Amz-Target must be a POST.");
  if (!target.starts_with(target_prefix)) {
    throw Error(errors::invalid_action, "The target {} does not start with {}", excerpt(target), target_prefix);
  }
  const Action& action = find_action(target.substr(target_prefix.size()));
  return {action, parse_json_input(request.body, memory)};
}

http::Response json_response(const json::object& output) {
  return {.content_type = "application/x-amz-json-1.0", .body = json::serialize(output)};
}

http::Response json_response(const Error& error) {
  const ErrorKind& kind = error.kind();
  json::object body;
  body.emplace("__type", kind.json_type);
  body.emplace(kind.json_type == errors::malformed_input.json_type ? "Message" : "message", error.what());

  http::Response response = json_response(body);
  response.status = kind.status;
  response.headers.emplace_back("x-amzn-query-error",
                                fmt::format("{};{}", kind.query_code, kind.sender_fault() ? "Sender" : "Receiver"));
  return response;
}

}  // namespace sluice::sqs
