#include "base/json_size.h"

namespace sluice {
namespace {

// The position after the quotation mark that ends the string which starts at `at`.
std::size_t skip_json_string(std::string_view text, std::size_t at) {
  for (;; ++at) {
    at = text.find('"', at);
    if (at == std::string_view::npos) return text.size();
    const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at + 1;
  }
}

}  // namespace

bool has_too_many_json_values(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return false;
  std::size_t values = 0;
  for (std::size_t at = 0; at < text.size() && values <= limit;) {
    const char next = text[at++];
    if (next == '"') at = skip_json_string(text, at);
    if (next == ',' || next == '[' || next == '{') ++values;
  }
  return values > limit;
}

}  // namespace sluice
