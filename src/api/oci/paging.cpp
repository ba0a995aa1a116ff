#include "api/oci/paging.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace sluice::oci {

Paging::Paging(const Call& call) : limit_(call.query_number("limit", page_limit_range).value_or(default_page_limit)) {
  auto after = from_base64url(call.query("page").value_or(""));
  if (!after) throw invalid_parameter("page", "must be the opc-next-page of an earlier response");
  after_ = std::move(*after);
}

http::Response Paging::page_response(json::array items, std::string_view continue_after) {
  http::Response response = json_response({{"items", std::move(items)}});
  if (!continue_after.empty()) response.headers.emplace_back("opc-next-page", to_base64url(continue_after));
  return response;
}

std::string sort_key(std::string_view text, std::uint64_t number) {
  return fmt::format("{}{}{:016x}", text, '\0', number);
}

std::string sort_key(Instant time, std::uint64_t number) {
  return fmt::format("{:016x}{:016x}", to_millis(time), number);
}

}  // namespace sluice::oci
