#include "api/sqs/paging.h"

#include <cstdint>
#include <utility>

#include "api/aws/page_token.h"
#include "api/sqs/address.h"

namespace sluice::sqs {
namespace {

constexpr std::uint32_t page_size_max = 1000;

}  // namespace

Page::Page(const json::object& input) : after_(read_page_token(input)) {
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
