#include "api/sns/token.h"

#include <fmt/format.h>

#include "base/text.h"
#include "crypto/primitives.h"

namespace sluice::sns {
namespace {

// A token is:  subscription:16 | expiry:16 | restores:2 | HMAC:64.  The numbers have decimal digits, which are hex too.
constexpr std::size_t number_digits = 16;

}  // namespace

std::string write_token(const Catalog& catalog, const Token& token) {
  const std::string claim = fmt::format("{0:0{3}}{1:0{3}}{2:02d}", token.subscription, to_millis(token.expires_at),
                                        token.restores, number_digits);
  return claim + to_hex(hmac_sha256(catalog.installation().receipt_key(), "sns/token/" + claim));
}

std::optional<Token> read_token(const Catalog& catalog, std::string_view text) {
  if (text.size() < 2 * number_digits + 2) return std::nullopt;
  const auto number_at = [text](std::size_t index) {
    return parse_number<std::int64_t>(text.substr(index * number_digits, number_digits)).value_or(0);
  };
  const Token token{static_cast<QueueId>(number_at(0)), from_millis(number_at(1)), text[2 * number_digits + 1] == '1'};
  return equal_secrets(text, write_token(catalog, token)) ? std::optional(token) : std::nullopt;
}

}  // namespace sluice::sns
