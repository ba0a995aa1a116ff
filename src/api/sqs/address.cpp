#include "sqs/address.h"

#include <algorithm>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "sqs/characters.h"
#include "sqs/errors.h"
#include "sqs/input.h"

namespace sluice::sqs {
namespace {

constexpr std::size_t queue_name_characters_max = 80;
constexpr char channel_mark = '~';
constexpr std::string_view fifo_suffix = ".fifo";
constexpr auto unescaped_in_names = boost::urls::unreserved_chars + boost::urls::grammar::lut_chars('*');

QueuePtr find_visible_queue(const Call& call, std::string_view name) {
  QueuePtr queue = find_permitted_queue(call, name, call.access);
  if (!queue) throw to_error(pb::NO_SUCH_QUEUE);
  return queue;
}

Selector read_selector(std::string_view text) {
  Selector selector = parse_selector(text);
  if (text != "*" && !is_channel_id(selector.text())) {
    throw Error(errors::invalid_parameter_value,
                "The channel selector '{}' is invalid. Reason: After the ~ must come 1 to 256 bytes of UTF-8 with no "
                "control character, perhaps followed by *.",
                excerpt(text));
  }
  return selector;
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
  if (slash == std::string_view::npos) throw to_error(pb::NO_SUCH_QUEUE);
  if (path.substr(0, slash) != call.options.account) {
    throw Error(errors::invalid_address, "The address {} is not valid for this endpoint, whose account is {}.",
                excerpt(url), call.options.account);
  }

  const std::string_view name = path.substr(slash + 1);
  if (name.find('%') == std::string_view::npos) return resolve_name(call, name);
  const auto escaped = boost::urls::make_pct_string_view(name);
  if (!escaped) throw invalid_parameter("QueueUrl", url, "Two hexadecimal digits must follow each %.");
  return resolve_name(call, escaped->decode());
}

}  // namespace

std::optional<Arn> parse_arn(std::string_view text) {
  constexpr std::string_view prefix = "arn:aws:sqs:";
  if (!text.starts_with(prefix) || std::ranges::count(text, ':') != 5) return std::nullopt;
  const std::size_t region_end = text.find(':', prefix.size());
  const std::size_t account_end = text.rfind(':');
  const Arn arn{.region = text.substr(prefix.size(), region_end - prefix.size()),
                .account = text.substr(region_end + 1, account_end - region_end - 1),
                .name = text.substr(account_end + 1)};
  if (!is_identifier(arn.region) || !is_account(arn.account) || !is_queue_name(arn.name)) return std::nullopt;
  return arn;
}

bool is_queue_name(std::string_view name) {
  return name.size() <= queue_name_characters_max &&
         is_identifier(name.substr(0, name.size() - (is_fifo_name(name) ? fifo_suffix.size() : 0)));
}

bool is_fifo_name(std::string_view name) { return name.ends_with(fifo_suffix); }

bool is_channel_name(std::string_view name) { return name.find(channel_mark) != std::string_view::npos; }

QueuePtr find_permitted_queue(const Call& call, std::string_view name, auth::Access access) {
  QueuePtr queue = call.broker.catalog().find(name);
  if (queue && !queue->hidden()) {
    call.caller.require(access, *queue);
    return queue;
  }
  call.caller.require(access, name);
  return nullptr;
}

Address resolve_name(const Call& call, std::string_view name) {
  const std::size_t mark = name.find(channel_mark);
  if (mark == std::string_view::npos) return {find_visible_queue(call, name), {}};

  std::string queue_name(name.substr(0, mark));
  std::string_view selector = name.substr(mark + 1);
  // Clients know a FIFO queue by how its name ends, so the suffix stays last.
  if (selector.ends_with(fifo_suffix)) {
    selector.remove_suffix(fifo_suffix.size());
    queue_name += fifo_suffix;
  }
  QueuePtr queue = find_visible_queue(call, queue_name);
  return {std::move(queue), read_selector(selector)};
}

Address resolve_queue_url(const Call& call, const json::object& input) {
  const std::string_view url = optional_text(input, "QueueUrl").value_or("");
  if (!url.empty()) return resolve_url(call, url);
  if (call.request.path.size() <= 1) throw missing_parameter("QueueUrl");
  return resolve_url(call, call.request.path);
}

std::string queue_url(const Call& call, std::string_view name) {
  const Options& options = call.options;
  return fmt::format("{}/{}/{}", options.public_url.empty() ? call.request.origin() : options.public_url,
                     options.account, boost::urls::encode(name, unescaped_in_names));
}

std::string queue_arn(const Options& options, std::string_view name) {
  return fmt::format("arn:aws:sqs:{}:{}:{}", options.region, options.account, name);
}

}  // namespace sluice::sqs
