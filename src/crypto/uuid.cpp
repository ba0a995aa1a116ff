#include "sqs/uuid.h"

#include <cstdint>
#include <string>

#include <boost/endian/conversion.hpp>
#include <xxhash.h>

#include "base/crypto.h"
#include "base/random.h"
#include "base/text.h"

namespace sluice::sqs {
namespace {

// Sets the bits of a version 4 UUID, which some clients check.
Uuid make_uuid(std::uint64_t high, std::uint64_t low) {
  const std::array halves{boost::endian::native_to_big<std::uint64_t>((high & ~0xF000ULL) | 0x4000),
                          boost::endian::native_to_big<std::uint64_t>((low >> 2) | (1ULL << 63))};
  const char* bytes = reinterpret_cast<const char*>(halves.data());
  Uuid uuid{};
  char* next = uuid.characters.data();
  for (const std::size_t group : {4, 2, 2, 2, 6}) {
    if (next != uuid.characters.data()) *next++ = '-';
    next = write_hex({bytes, group}, next);
    bytes += group;
  }
  return uuid;
}

}  // namespace

Uuid random_uuid() {
  thread_local Random random(secure_random_number());
  const std::uint64_t high = random.next();
  return make_uuid(high, random.next());
}

Uuid message_uuid(const Catalog& catalog, MessageId id) {
  const std::string& installation = catalog.installation().id();
  const std::uint64_t number = boost::endian::native_to_little(id);
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(&number, sizeof number, XXH3_64bits(installation.data(), installation.size()));
  return make_uuid(hash.high64, hash.low64);
}

}  // namespace sluice::sqs
