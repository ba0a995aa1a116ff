#include "oci/call.h"

#include <algorithm>

#include <absl/strings/str_split.h>
#include <boost/json/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "http/json_size.h"
#include "http/json_writer.h"

namespace sluice::oci {
namespace {

// The Node SDK leaves query values unencoded, so a stray percent sign is taken as written.
std::string percent_decode(std::string_view text, bool plus_is_space) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) return std::string(text);
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return encoded->decode(options);
}

}  // namespace

Call::Call(Broker& broker, const Options& options, http::Request& request,
           const std::vector<std::string_view>& path_arguments, auth::Caller caller, auth::Access access)
    : broker_(broker),
      options_(options),
      request_(request),
      caller_(std::move(caller)),
      access_(access),
      ids_(broker.catalog().installation().id(), options.region) {
  for (const std::string_view argument : path_arguments) path_arguments_.push_back(percent_decode(argument, false));
  for (const auto parameter : absl::StrSplit(std::string(request.query), '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    query_.emplace(percent_decode(parts.first, true), percent_decode(parts.second, true));
  }
}

std::string Call::endpoint() const { return options_.public_url.empty() ? request_.origin() : options_.public_url; }

std::optional<std::string_view> Call::header(std::string_view name) const {
  const std::optional<std::string_view> value = request_.header(name);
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
  std::string_view text = request_.body;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (http::has_too_many_json_values(text)) {
    throw Error(400, "CannotParseRequest", fmt::format("The body has more than {} values.", http::json_values_max));
  }
  boost::system::error_code error;
  body_ = json::parse(text.empty() ? "{}" : text, error);  // The Node SDK sends no body for an empty object.
  if (error) throw Error(400, "CannotParseRequest", fmt::format("The body is not JSON in UTF-8: {}.", error.message()));
  return Fields(body_);
}

std::uint64_t Call::resource_number(Resource resource) const {
  return ids_.parse(resource, path_argument(0)).value_or(0);
}

Address Call::address() const {
  Address address = find_address(broker_.catalog(), ids_, path_argument(0), query("consumerGroupId").value_or(""));
  require(*address.queue);
  return address;
}

QueuePtr Call::queue() const { return source_at(broker_.catalog(), address()); }

http::Response json_response(const json::object& body, int status) {
  return {.status = status, .content_type = "application/json", .body = http::to_json_text(body)};
}

}  // namespace sluice::oci
