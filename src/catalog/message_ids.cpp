#include "catalog/message_ids.h"

#include <boost/endian/conversion.hpp>
#include <xxhash.h>

namespace sluice {

Uuid message_uuid(const Catalog& catalog, MessageId id) {
  const std::string& installation = catalog.installation().id();
  const std::uint64_t number = boost::endian::native_to_little(id);
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(&number, sizeof number, XXH3_64bits(installation.data(), installation.size()));
  return make_uuid(hash.high64, hash.low64);
}

std::string published_id(const Catalog& catalog, const pb::Body& body, MessageId id) {
  return body.notification().id().empty() ? std::string(message_uuid(catalog, id).text()) : body.notification().id();
}

}  // namespace sluice
