#include "model/names.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/characters.h"

namespace sluice {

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
  constexpr std::size_t queue_name_characters_max = 80;
  return name.size() <= queue_name_characters_max &&
         is_identifier(name.substr(0, name.size() - (is_fifo_name(name) ? fifo_suffix.size() : 0)));
}

std::string queue_arn(const Location& here, std::string_view name) {
  return fmt::format("arn:aws:sqs:{}:{}:{}", here.region, here.account, name);
}

}  // namespace sluice
