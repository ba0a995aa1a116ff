#include "catalog/send_entry.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/text.h"
#include "crypto/primitives.h"
#include "schema/serialize.h"

namespace sluice {

std::size_t size_of(const pb::Body& body) {
  std::size_t bytes = body.text().size();
  for (const pb::Attribute& attribute : body.attributes()) {
    bytes += attribute.name().size() + attribute.type().size() + attribute.value().size();
  }
  for (const pb::Notification::Variant& variant : body.notification().variants()) bytes += variant.text().size();
  return bytes;
}

// Part of the stored format.
std::string hash_id(std::string_view scope, std::string_view id) {
  fmt::memory_buffer text;
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}:{}{}"), scope.size(), scope, id);
  std::string key = sha256({text.data(), text.size()});
  key.resize(hashed_id_bytes);
  return key;
}

void fill_entry(pb::Send::Entry& entry, const Queue& queue, pb::Body& body, DeduplicationTerms terms,
                const QueueKey* key) {
  const pb::Settings& settings = queue.settings();
  if (settings.fifo()) {
    if (body.deduplication_id().empty()) body.set_deduplication_id(to_hex(sha256(body.text())));
    const std::string_view scope = settings.deduplicate_per_channel() ? std::string_view(entry.channel()) : terms.scope;
    // No deduplication id has a space, so none can equal a repeat key.
    entry.set_deduplication_key(terms.repeat_key.empty() ? hash_id(scope, body.deduplication_id())
                                                         : hash_id(scope, fmt::format(" {}", terms.repeat_key)));
  }
  for (const Queue::FanOutTarget& taker : queue.takers()) {
    if (taker.filter.matches(body)) entry.add_takers(partition_id(taker.queue, 0));
  }
  entry.set_size(static_cast<std::uint32_t>(size_of(body)));
  append_serialized(*entry.mutable_body(), body);
  if (key) entry.set_body(key->seal_body(entry.body()));
}

}  // namespace sluice
