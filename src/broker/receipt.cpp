#include "broker/receipt.h"

#include <array>

#include <endian.h>

#include "base/crypto.h"
#include "base/text.h"

namespace sluice {
namespace {

// base64url of: version:1 | six little-endian numbers of 8 bytes, in the order of Receipt | SipHash of all that:16
constexpr char receipt_version = 1;
using ReceiptFields = std::array<std::uint64_t, 6>;
constexpr std::size_t signed_bytes = 1 + sizeof(ReceiptFields);
constexpr std::size_t receipt_text_bytes = ((signed_bytes + siphash_bytes) * 4 + 2) / 3;

}  // namespace

std::string sign(const Receipt& receipt, std::string_view key) {
  const ReceiptFields fields{htole64(receipt.partition),
                             htole64(receipt.sequence),
                             htole64(receipt.id),
                             htole64(to_millis(receipt.received_at)),
                             htole64(to_millis(receipt.first_lease_end)),
                             htole64(receipt.receives)};
  std::string bytes;
  bytes.reserve(signed_bytes + siphash_bytes);
  bytes.append(1, receipt_version).append(reinterpret_cast<const char*>(fields.data()), sizeof fields);
  bytes += siphash(key, bytes);
  return to_base64url(bytes);
}

std::optional<Receipt> verify_receipt(std::string_view text, std::string_view key) {
  const std::optional<std::string> bytes = text.size() == receipt_text_bytes ? from_base64url(text) : std::nullopt;
  if (!bytes || bytes->size() != signed_bytes + siphash_bytes) return std::nullopt;
  const std::string_view all = *bytes;
  if (!equal_secrets(siphash(key, all.substr(0, signed_bytes)), all.substr(signed_bytes))) return std::nullopt;

  ReceiptFields fields;
  all.copy(reinterpret_cast<char*>(fields.data()), sizeof fields, 1);
  return Receipt{.partition = le64toh(fields[0]),
                 .sequence = le64toh(fields[1]),
                 .id = le64toh(fields[2]),
                 .received_at = from_millis(static_cast<std::int64_t>(le64toh(fields[3]))),
                 .first_lease_end = from_millis(static_cast<std::int64_t>(le64toh(fields[4]))),
                 .receives = static_cast<std::uint32_t>(le64toh(fields[5]))};
}

}  // namespace sluice
