#pragma once

#include <string_view>

#include "http/json_writer.h"
#include "http/message.h"
#include "sqs/actions.h"
#include "sqs/call.h"
#include "sqs/errors.h"

// AWS JSON 1.0: from a request to an action and its input, and from its output or error to a response.

namespace sluice::sqs {

// `target` is the header X-Amz-Target.
ActionRequest parse_json_request(const http::Request& request, std::string_view target,
                                 const json::storage_ptr& memory);

class JsonResult final : public Result {
 public:
  JsonResult();

  void reserve(std::size_t bytes) override { writer_.reserve(bytes); }
  void add_text(std::string_view name, std::string_view text) override;
  void add_tree(std::string_view name, const json::value& value) override;
  void add_plain(std::string_view name, std::string_view text) override;
  void begin_entry(std::string_view list) override;
  void end_entry() override;
  http::Response finish() override;

 private:
  void end_list();

  http::JsonWriter writer_;
  std::string_view list_;  // The one that is open, if any.
  bool in_entry_ = false;
};

http::Response json_response(const Error& error);

}  // namespace sluice::sqs
