#include "crypto/uuid.h"

#include <boost/endian/conversion.hpp>

#include "base/random.h"
#include "base/text.h"
#include "crypto/primitives.h"

namespace sluice {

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

Uuid random_uuid() {
  thread_local Random random(secure_random_number());
  const std::uint64_t high = random.next();
  return make_uuid(high, random.next());
}

}  // namespace sluice
