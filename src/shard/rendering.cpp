#include "shard/rendering.h"

#include "catalog/message_ids.h"
#include "crypto/primitives.h"
#include "model/number.h"
#include "model/topic_options.h"

namespace sluice {
namespace {

void copy_attributes(const pb::Body& from, pb::Body& to) {
  *to.mutable_attributes() = from.attributes();
  for (pb::Attribute& attribute : *to.mutable_attributes()) {
    if (attribute.type().starts_with("Number"))
      attribute.set_value(normalize_number(attribute.value()).value_or(attribute.value()));
  }
}

}  // namespace

Task<pb::Body> render(ShardHost& host, pb::Body& published, const Queue& subscription, MessageId id) {
  if (is_rendered(published)) co_return published;
  const pb::Notification& given = published.notification();
  const Protocol protocol = subscription.definition().subscription().protocol();
  const bool fifo = subscription.settings().fifo();

  pb::Body body;
  pb::Notification& kept = *body.mutable_notification();
  kept.set_type(given.type());
  kept.set_id(published_id(host.catalog(), published, id));
  kept.set_topic_arn(given.topic_arn());
  kept.set_id_scope(given.id_scope());
  kept.set_subscription(subscription.name());
  kept.set_raw(subscription.options().raw && given.type() == pb::Notification::NOTIFICATION);
  if (kept.raw()) {
    body.set_text(text_for(published, protocol));
    if (protocol == pb::Subscription::SQS) copy_attributes(published, body);
  } else {
    std::vector<Notary::Wanted> wanted{{&published, protocol}};
    co_await host.notary().sign(std::move(wanted));
    body.set_text(envelope_of(published, {protocol, subscription.name(), kept.id(), fifo ? id : 0}));
  }
  body.set_text_md5(kept.raw() && given.variants().empty() ? published.text_md5() : md5(body.text()));
  if (!published.trace_header().empty()) body.set_trace_header(published.trace_header());
  if (fifo) body.set_deduplication_id(published.deduplication_id());
  co_return body;
}

}  // namespace sluice
