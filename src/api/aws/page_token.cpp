#include "api/aws/page_token.h"

#include "base/text.h"

namespace sluice::aws {
namespace {

constexpr std::string_view page_token_prefix = "after/";

}  // namespace

std::string to_page_token(std::string_view last_name) {
  return to_base64url(fmt::format("{}{}", page_token_prefix, last_name));
}

std::string read_page_token(const json::object& input) {
  const std::string_view token = optional_text(input, "NextToken").value_or("");
  if (token.empty()) return {};
  const auto text = from_base64url(token);
  if (!text || !text->starts_with(page_token_prefix)) {
    throw invalid_parameter("NextToken", token, "It is not from an earlier page.");
  }
  return text->substr(page_token_prefix.size());
}

}  // namespace sluice::aws
