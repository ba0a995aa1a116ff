#include "api/common/queues.h"

#include <boost/endian/conversion.hpp>
#include <xxhash.h>

#include "model/refusal.h"

namespace sluice::api {

QueuePtr find_permitted_queue(const Call& call, std::string_view name, auth::Access access) {
  QueuePtr queue = call.broker.catalog().find(name);
  if (queue && !queue->hidden()) {
    call.caller.require(access, *queue);
    return queue;
  }
  call.caller.require(access, name);
  return nullptr;
}

Task<> set_channel_rule(const Call& call, QueueId queue, Selector selector, const boost::json::object& attributes) {
  return call.broker.change_catalog([queue, selector = std::move(selector), &attributes](CatalogEdit& edit) {
    if (!edit.catalog().find(queue)) throw Refusal(pb::NO_SUCH_QUEUE);
    edit.change_rule(queue, selector, attributes);
  });
}

Uuid message_uuid(const Catalog& catalog, MessageId id) {
  const std::string& installation = catalog.installation().id();
  const std::uint64_t number = boost::endian::native_to_little(id);
  const XXH128_hash_t hash =
      XXH3_128bits_withSeed(&number, sizeof number, XXH3_64bits(installation.data(), installation.size()));
  return make_uuid(hash.high64, hash.low64);
}

}  // namespace sluice::api
