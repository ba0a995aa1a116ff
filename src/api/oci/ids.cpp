#include "api/oci/ids.h"

#include <fmt/format.h>

#include "base/text.h"

namespace sluice::oci {
namespace {

constexpr std::size_t mark_letters = 44;
constexpr std::size_t number_letters = 16;

std::string_view ocid_prefix(Resource resource) {
  if (resource == Resource::consumer_group) return "ocid1.consumergroup.oc1.";
  return resource == Resource::queue ? "ocid1.queue.oc1." : "ocid1.queueworkrequest.oc1.";
}

}  // namespace

// Hexadecimal, written with a to p so that it stays within the base32 alphabet of Oracle's ids.
std::string Ids::unique_part(std::uint64_t number) const {
  std::string letters = fmt::format("{:0>{}.{}}{:016x}", to_hex(installation_), mark_letters, mark_letters, number);
  for (char& digit : letters) digit = static_cast<char>(digit <= '9' ? digit - '0' + 'a' : digit + 10);
  return letters;
}

std::string Ids::format(Resource resource, std::uint64_t number) const {
  return fmt::format("{}{}.{}", ocid_prefix(resource), region_, unique_part(number));
}

std::optional<std::uint64_t> Ids::parse(Resource resource, std::string_view ocid) const {
  if (!ocid.starts_with(ocid_prefix(resource))) return std::nullopt;
  const std::string_view letters = ocid.substr(ocid.rfind('.') + 1);
  if (letters.size() != mark_letters + number_letters) return std::nullopt;
  std::uint64_t number = 0;
  for (const char letter : letters.substr(mark_letters)) number = number << 4 | ((letter - 'a') & 0xF);
  if (letters != unique_part(number)) return std::nullopt;
  return number;
}

std::string Ids::default_compartment() const { return "ocid1.compartment.oc1.." + unique_part(0); }

bool same_resource(std::string_view left, std::string_view right) {
  const std::size_t letters_at = right.rfind('.');
  return left.ends_with(right.substr(letters_at)) &&
         left.starts_with(right.substr(0, right.rfind('.', letters_at - 1) + 1));
}

}  // namespace sluice::oci
