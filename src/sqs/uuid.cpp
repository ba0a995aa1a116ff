#include "sqs/uuid.h"

#include <cstdint>
#include <string>

#include <boost/endian/conversion.hpp>
#include <boost/uuid/uuid.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <xxhash.h>

#include "base/crypto.h"
#include "base/random.h"

namespace sluice::sqs {
namespace {

// Sets the bits of a version 4 UUID, which some clients check.
Uuid make_uuid(std::uint64_t high, std::uint64_t low) {
  boost::uuids::uuid bytes{};
  boost::endian::store_big_u64(bytes.begin(), (high & ~0xF000ULL) | 0x4000);
  boost::endian::store_big_u64(bytes.begin() + 8, (low >> 2) | (1ULL << 63));
  Uuid uuid{};
  boost::uuids::to_chars(bytes, uuid.characters.data());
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
