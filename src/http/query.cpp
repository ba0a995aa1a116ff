#include "http/query.h"

#include <boost/url/pct_string_view.hpp>

#include "base/text.h"

namespace sluice::http {
namespace {

std::optional<std::string> percent_decode(std::string_view text, bool plus_is_space) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) return std::nullopt;
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return encoded->decode(options);
}

}  // namespace

std::vector<Parameter> split_query(std::string_view query) {
  std::vector<Parameter> parameters;
  while (!query.empty()) {
    std::string_view rest = take_piece(query, '&');
    if (rest.empty()) continue;
    const std::string_view name = take_piece(rest, '=');
    parameters.push_back({name, rest});
  }
  return parameters;
}

std::optional<std::string> decode_query_text(std::string_view text) { return percent_decode(text, true); }
std::optional<std::string> decode_path_text(std::string_view text) { return percent_decode(text, false); }

}  // namespace sluice::http
