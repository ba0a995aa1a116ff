#include "broker/receipt.h"

#include <array>

#include <boost/endian/arithmetic.hpp>

#include "base/text.h"
#include "crypto/primitives.h"

namespace sluice {
namespace {

// A receipt is the base64url of this.
struct ReceiptBytes {
  char version = 1;
  std::array<boost::endian::little_uint64_t, 6> fields;  // In the order of Receipt.
  SipHash signature;

  [[nodiscard]] std::string_view all() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  [[nodiscard]] SipHash sign(std::string_view key) const {
    return siphash(key, all().substr(0, sizeof *this - sizeof signature));
  }
};
static_assert(sizeof(ReceiptBytes) == 65);

constexpr std::size_t receipt_text_bytes = (sizeof(ReceiptBytes) * 4 + 2) / 3;

}  // namespace

std::string sign(const Receipt& receipt, std::string_view key) {
  ReceiptBytes bytes{.fields = {receipt.partition, receipt.sequence, receipt.id, to_millis(receipt.received_at),
                                to_millis(receipt.first_lease_end), receipt.receives}};
  bytes.signature = bytes.sign(key);
  return to_base64url(bytes.all());
}

std::optional<Receipt> verify_receipt(std::string_view text, std::string_view key) {
  const std::optional<std::string> decoded = text.size() == receipt_text_bytes ? from_base64url(text) : std::nullopt;
  ReceiptBytes bytes;
  if (!decoded || decoded->size() != sizeof bytes) return std::nullopt;
  decoded->copy(reinterpret_cast<char*>(&bytes), sizeof bytes);
  const SipHash expected = bytes.sign(key);
  if (!equal_secrets({expected.begin(), expected.end()}, {bytes.signature.begin(), bytes.signature.end()}))
    return std::nullopt;

  const auto& fields = bytes.fields;
  return Receipt{.partition = fields[0],
                 .sequence = fields[1],
                 .id = fields[2],
                 .received_at = from_millis(static_cast<std::int64_t>(fields[3])),
                 .first_lease_end = from_millis(static_cast<std::int64_t>(fields[4])),
                 .receives = static_cast<std::uint32_t>(fields[5])};
}

}  // namespace sluice
