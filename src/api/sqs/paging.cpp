#include "api/sqs/paging.h"

#include <cstdint>
#include <utility>

#include "api/sqs/address.h"
#include "base/text.h"

namespace sluice::sqs {
namespace {

constexpr std::uint32_t page_size_max = 1000;
constexpr std::string_view page_token_prefix = "after/";

std::string to_page_token(std::string_view last_name) {
  return to_base64url(fmt::format("{}{}", page_token_prefix, last_name));
}

std::string from_page_token(std::string_view token) {
  if (token.empty()) return {};
  const auto text = from_base64url(token);
  if (!text || !text->starts_with(page_token_prefix)) {
    throw invalid_parameter("NextToken", token, "It is not from an earlier page.");
  }
  return text->substr(page_token_prefix.size());
}

}  // namespace

Page::Page(const json::object& input) : after_(from_page_token(optional_text(input, "NextToken").value_or(""))) {
  const auto asked = optional_number(input, "MaxResults", 1, page_size_max);
  size_ = asked.value_or(page_size_max);
  wants_token_ = asked.has_value();
}

json::object Page::output(const Call& call, std::string_view member, std::vector<QueuePtr> queues) const {
  call.caller.require_signature();
  std::erase_if(queues, [&](const QueuePtr& queue) { return !call.caller.may(auth::listing, queue->name()); });
  json::object output = call.new_object();
  if (queues.size() > size_) {
    queues.resize(size_);
    if (wants_token_) output.emplace("NextToken", to_page_token(queues.back()->name()));
  }
  json::array urls(call.memory);
  for (const QueuePtr& queue : queues) urls.emplace_back(queue_url(call, queue->name()));
  if (!urls.empty()) output.emplace(member, std::move(urls));
  return output;
}

}  // namespace sluice::sqs
