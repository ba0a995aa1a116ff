// Receipts: no made-up one passes, and a real one passes only as it was given out.

#include <algorithm>
#include <array>
#include <cstring>

#include "base/check.h"
#include "broker/receipt.h"
#include "target.h"

using namespace sluice;

namespace {

void fuzz_receipts(std::string_view input) {
  constexpr std::string_view key = "0123456789abcdef";
  require(!verify_receipt(input, "another key 5678"));

  std::array<std::uint32_t, 6> numbers{};
  if (input.size() < sizeof numbers) return;
  std::memcpy(numbers.data(), input.data(), sizeof numbers);
  const Instant received_at = from_millis(std::int64_t{numbers[3]} * 500);
  const std::string given = sign(
      {numbers[0], numbers[1], numbers[2], received_at, received_at + Seconds{numbers[4] % 43'201}, numbers[5]}, key);

  std::string altered = given;
  const std::string_view mask = input.substr(sizeof numbers, given.size());
  std::ranges::transform(mask, given, altered.begin(), std::bit_xor<char>());
  const std::optional<Receipt> read = verify_receipt(altered, key);
  require(read ? sign(*read, key) == given : altered != given);
}

const FuzzTarget receipts_target("receipts", fuzz_receipts);

}  // namespace
