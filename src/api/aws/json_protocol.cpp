#include <utility>

#include <boost/json/parse.hpp>

#include "api/aws/protocols.h"
#include "base/json_size.h"
#include "http/json_writer.h"
#include "model/characters.h"

namespace sluice::aws {
namespace {

constexpr std::string_view json_content_type = "application/x-amz-json-1.0";
constexpr std::size_t json_depth_max = 16;  // The deepest input, an attribute in a batch, has 6 levels.

json::object parse_json_input(std::string_view body, const json::storage_ptr& memory) {
  if (body.empty()) return json::object(memory);
  if (has_too_many_json_values(body)) {
    throw Error(errors::malformed_input, "The request's body has more than {} values.", json_values_max);
  }
  json::parse_options options;
  options.max_depth = json_depth_max;
  boost::system::error_code error;
  json::value input = json::parse(body, error, memory, options);
  if (error) throw Error(errors::malformed_input, "The request's body is not valid JSON: {}.", error.message());
  if (!input.is_object()) throw Error(errors::malformed_input, "The request's body must be a JSON object.");
  return std::move(input.get_object());
}

class JsonResult final : public Result {
 public:
  JsonResult() { writer_.open('{'); }

  void reserve(std::size_t bytes) override { writer_.reserve(bytes); }

  void add_text(std::string_view name, std::string_view text) override {
    end_list();
    writer_.key(name);
    writer_.string(text);
  }

  void add_tree(std::string_view name, const json::value& value) override {
    end_list();
    writer_.key(name);
    writer_.value(value);
  }

  void add_plain(std::string_view name, std::string_view text) override {
    end_list();
    writer_.plain_member(name, text);
  }

  void begin_entry(std::string_view list) override {
    if (list != list_) {
      end_list();
      writer_.key(list_ = list);
      writer_.open('[');
    }
    writer_.open('{');
    in_entry_ = true;
  }

  void end_entry() override {
    writer_.close('}');
    in_entry_ = false;
  }

  http::Response finish() override {
    end_list();
    writer_.close('}');
    return {.content_type = json_content_type, .body = writer_.finish()};
  }

 private:
  void end_list() {
    if (!in_entry_ && !std::exchange(list_, {}).empty()) writer_.close(']');
  }

  http::JsonWriter writer_;
  std::string_view list_;  // The list that is open, if any.
  bool in_entry_ = false;
};

}  // namespace

ActionRequest parse_json_request(const Service& service, const http::Request& request, std::string_view target,
                                 const json::storage_ptr& memory) {
  if (request.method != "POST") throw Error(errors::missing_action, "A request with X-Amz-Target must be a POST.");
  if (!target.starts_with(service.target_prefix)) {
    throw Error(errors::invalid_action, "The target {} does not start with {}", excerpt(target), service.target_prefix);
  }
  const Action& action = service.action(target.substr(service.target_prefix.size()));
  return {service, action, parse_json_input(request.body, memory)};
}

std::unique_ptr<Result> make_json_result() { return std::make_unique<JsonResult>(); }

http::Response json_response(const Error& error) {
  const ErrorKind& kind = error.kind();
  json::object body;
  body.emplace("__type", kind.json_type);
  body.emplace(kind.json_type == errors::malformed_input.json_type ? "Message" : "message", error.what());

  http::Response response{.status = kind.status, .content_type = json_content_type, .body = http::to_json_text(body)};
  response.headers.emplace_back("x-amzn-query-error",
                                fmt::format("{};{}", kind.query_code, kind.sender_fault() ? "Sender" : "Receiver"));
  return response;
}

}  // namespace sluice::aws
