#include "api/oci/call.h"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json_size.h"
#include "base/text.h"
#include "base/utf8.h"
#include "http/json_writer.h"
#include "http/query.h"

namespace sluice::oci {
namespace {

// The Node SDK leaves query values unencoded, so a stray percent sign is taken as written.
std::string decode_leniently(std::string_view text) {
  return http::decode_query_text(text).value_or(std::string(text));
}

}  // namespace

Call::Call(const api::Call& call, std::vector<std::string> path_arguments)
    : call_(call),
      ids_(call.broker.catalog().installation().id(), call.options.region),
      path_arguments_(std::move(path_arguments)) {
  for (const auto& [name, value] : http::split_query(call.request.query))
    query_.emplace(decode_leniently(name), decode_leniently(value));
}

std::optional<std::string_view> Call::header(std::string_view name) const {
  const std::optional<std::string_view> value = call_.request.header(name);
  return value == "" ? std::nullopt : value;
}

std::optional<std::string_view> Call::query(std::string_view name) const {
  const auto found = query_.find(name);
  if (found == query_.end() || found->second.empty()) return std::nullopt;
  if (!is_utf8(found->second)) throw invalid_parameter(name, "must be UTF-8 text");
  return found->second;
}

std::optional<std::uint32_t> Call::query_number(std::string_view name, Range range) const {
  const auto text = query(name);
  if (!text) return std::nullopt;
  return number_within(name, parse_number<std::int64_t>(*text), range);
}

std::optional<std::string_view> Call::query_choice(std::string_view name,
                                                   const std::vector<std::string_view>& choices) const {
  const auto text = query(name);
  if (!text) return std::nullopt;
  const auto choice = std::ranges::find_if(choices, [&](auto one) { return equal_ignoring_case(one, *text); });
  if (choice == choices.end())
    throw invalid_parameter(name, fmt::format("must be one of {}", fmt::join(choices, ", ")));
  return *choice;
}

Fields Call::body() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view text = call_.request.body;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (has_too_many_json_values(text)) {
    throw Error(400, "CannotParseRequest", fmt::format("The body has more than {} values.", json_values_max));
  }
  boost::system::error_code error;
  body_ = json::parse(text.empty() ? "{}" : text, error);  // The Node SDK sends no body for an empty object.
  if (error) throw Error(400, "CannotParseRequest", fmt::format("The body is not JSON in UTF-8: {}.", error.message()));
  return Fields(body_);
}

std::uint64_t Call::resource_number(Resource resource) const {
  return ids_.parse(resource, path_argument(0)).value_or(0);
}

Address Call::unchecked_address() const {
  return find_address(call_.broker.catalog(), ids_, path_argument(0), query("consumerGroupId").value_or(""));
}

Address Call::address(const Selector& selector) const {
  Address address = unchecked_address();
  require(*address.queue, selector);
  return address;
}

api::PermittedQueue Call::source(const Selector& selector) const {
  const Address address = unchecked_address();
  ChannelSet channels = require(*address.queue, selector);
  return {source_at(call_.broker.catalog(), address), std::move(channels)};
}

http::Response json_response(const json::object& body, int status) {
  return {.status = status, .content_type = "application/json", .body = http::to_json_text(body)};
}

}  // namespace sluice::oci
