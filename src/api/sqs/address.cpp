#include "api/sqs/address.h"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "api/common/queues.h"
#include "http/query.h"
#include "model/characters.h"

namespace sluice::sqs {
namespace {

constexpr auto unescaped_in_names = boost::urls::unreserved_chars + boost::urls::grammar::lut_chars('*');

Address find_address(const Call& call, std::string_view queue_name, Selector selector) {
  auto [queue, permitted] = find_permitted_channels(call, queue_name, call.access, selector);
  if (!queue) throw Error::from(pb::NO_SUCH_QUEUE);
  return {std::move(queue), std::move(selector), std::move(permitted)};
}

void check_selector(std::string_view text, const Selector& parsed) {
  if (text == "*" || is_channel_id(parsed.text())) return;
  throw Error(errors::invalid_parameter_value,
              "The channel selector '{}' is invalid. Reason: After the ~ must come 1 to 256 bytes of UTF-8 with no "
              "control character, perhaps followed by *.",
              excerpt(text));
}

// What follows the host and its slash. This is more lenient than a URL parser, as users append selectors unescaped.
std::string_view path_of(std::string_view url) {
  std::size_t slash = url.find('/');
  if (url.substr(slash).starts_with("//")) slash = url.find('/', slash + 2);
  return slash == std::string_view::npos ? "" : url.substr(slash + 1);
}

Address resolve_url(const Call& call, std::string_view url) {
  if (url.find('/') >= url.find(channel_mark)) return resolve_name(call, url);

  const std::string_view path = path_of(url);
  const std::size_t slash = path.find('/');
  if (slash == std::string_view::npos) throw Error::from(pb::NO_SUCH_QUEUE);
  if (path.substr(0, slash) != call.options.account) {
    throw Error(errors::invalid_address, "The address {} is not valid for this endpoint, whose account is {}.",
                excerpt(url), call.options.account);
  }

  const std::string_view name = path.substr(slash + 1);
  if (name.find('%') == std::string_view::npos) return resolve_name(call, name);
  const std::optional<std::string> decoded = http::decode_path_text(name);
  if (!decoded) throw invalid_parameter("QueueUrl", url, "Two hexadecimal digits must follow each %.");
  return resolve_name(call, *decoded);
}

}  // namespace

Address resolve_name(const Call& call, std::string_view name) {
  const std::size_t mark = name.find(channel_mark);
  if (mark == std::string_view::npos) return find_address(call, name, {});

  std::string queue_name(name.substr(0, mark));
  std::string_view selector = name.substr(mark + 1);
  // Clients recognize a FIFO queue by its suffix, so a channel of q.fifo is written q~channel.fifo.
  if (selector.ends_with(fifo_suffix)) {
    selector.remove_suffix(fifo_suffix.size());
    queue_name += fifo_suffix;
  }
  Address address = find_address(call, queue_name, parse_selector(selector));
  check_selector(selector, address.selector);
  return address;
}

Address resolve_queue_url(const Call& call, const json::object& input) {
  const std::string_view url = optional_text(input, "QueueUrl").value_or("");
  if (!url.empty()) return resolve_url(call, url);
  if (call.request.path.size() <= 1) throw missing_parameter("QueueUrl");
  return resolve_url(call, call.request.path);
}

std::string queue_url(const Call& call, std::string_view name) {
  return fmt::format("{}/{}/{}", call.endpoint(), call.options.account, boost::urls::encode(name, unescaped_in_names));
}

}  // namespace sluice::sqs
