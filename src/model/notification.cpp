#include "model/notification.h"

#include <algorithm>
#include <array>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/text.h"
#include "http/json_writer.h"

namespace sluice {
namespace {

constexpr auto notification_types =
    std::to_array<std::string_view>({"Notification", "SubscriptionConfirmation", "UnsubscribeConfirmation"});

int variant_of(const pb::Body& body, Protocol protocol) {
  const auto& variants = body.notification().variants();
  const auto found = std::find_if(variants.begin(), variants.end(),
                                  [protocol](const auto& variant) { return variant.protocol() == protocol; });
  return found == variants.end() ? -1 : static_cast<int>(found - variants.begin());
}

std::string json_string(std::string_view text) {
  http::JsonWriter writer;
  writer.string(text);
  return writer.finish();
}

// Lays an envelope out as AWS does, a member to a line.
class EnvelopeWriter {
 public:
  void add(std::string_view name, std::string_view text) { begin_member(name).append(json_string(text)); }

  void add_attributes(const pb::Body& body) {
    if (body.attributes().empty()) return;
    begin_member("MessageAttributes");
    for (const pb::Attribute& attribute : body.attributes()) {
      const bool binary = attribute.type().starts_with("Binary");
      text_ += fmt::format(R"({}{}{} : {{"Type":{},"Value":{}}})", &attribute == &body.attributes(0) ? '{' : ',',
                           "\n    ", json_string(attribute.name()), json_string(attribute.type()),
                           json_string(binary ? to_base64(attribute.value()) : attribute.value()));
    }
    text_ += "\n  }";
  }

  std::string finish() { return std::move(text_.append("\n}")); }

 private:
  std::string& begin_member(std::string_view name) {
    return text_.append(text_.empty() ? "{\n  \"" : ",\n  \"").append(name).append("\" : ");
  }

  std::string text_;
};

}  // namespace

const std::string& origin_name(const pb::Body& body) {
  return body.has_origin() ? body.origin().queue_name() : body.notification().subscription();
}

const std::string& text_for(const pb::Body& body, Protocol protocol) {
  const int at = variant_of(body, protocol);
  return at < 0 ? body.text() : body.notification().variants(at).text();
}

std::string& signature_for(pb::Body& body, Protocol protocol) {
  const int at = variant_of(body, protocol);
  pb::Notification& notification = *body.mutable_notification();
  return *(at < 0 ? notification.mutable_signature() : notification.mutable_variants(at)->mutable_signature());
}

std::string text_to_sign(const pb::Body& body, Protocol protocol) {
  const pb::Notification& notification = body.notification();
  std::string text;
  const auto add = [&text](std::string_view name, std::string_view value) {
    text.append(name).append("\n").append(value).append("\n");
  };
  const bool confirms = notification.type() != pb::Notification::NOTIFICATION;
  add("Message", text_for(body, protocol));
  add("MessageId", notification.id());
  if (!notification.subject().empty()) add("Subject", notification.subject());
  if (confirms) add("SubscribeURL", confirmation_url(notification));
  add("Timestamp", to_rfc3339(from_millis(notification.published_at())));
  if (confirms) add("Token", notification.token());
  add("TopicArn", notification.topic_arn());
  add("Type", name_of(notification.type()));
  return text;
}

std::string subscription_arn_in(const pb::Notification& notification, std::string_view subscription) {
  return fmt::format("{}{}", notification.topic_arn(), subscription.substr(subscription.find(':')));
}

std::string_view name_of(pb::Notification::Type type) { return notification_types.at(type); }

std::string confirmation_url(const pb::Notification& notification) {
  return fmt::format("{}/?Action=ConfirmSubscription&TopicArn={}&Token={}", notification.base_url(),
                     notification.topic_arn(), notification.token());
}

std::string envelope_of(const pb::Body& body, const Addressing& addressing) {
  const pb::Notification& notification = body.notification();
  const bool confirms = notification.type() != pb::Notification::NOTIFICATION;
  EnvelopeWriter envelope;
  envelope.add("Type", name_of(notification.type()));
  envelope.add("MessageId", addressing.message_id);
  if (addressing.sequence_number != 0) envelope.add("SequenceNumber", sequence_number(addressing.sequence_number));
  if (confirms) envelope.add("Token", notification.token());
  envelope.add("TopicArn", notification.topic_arn());
  if (!notification.subject().empty()) envelope.add("Subject", notification.subject());
  envelope.add("Message", text_for(body, addressing.protocol));
  if (confirms) envelope.add("SubscribeURL", confirmation_url(notification));
  envelope.add("Timestamp", to_rfc3339(from_millis(notification.published_at())));
  if (notification.signature_version() != 0) {
    const int at = variant_of(body, addressing.protocol);
    envelope.add("SignatureVersion", std::to_string(notification.signature_version()));
    envelope.add("Signature", to_base64(at < 0 ? notification.signature() : notification.variants(at).signature()));
    envelope.add("SigningCertURL", fmt::format("{}{}{}{}", notification.base_url(), certificate_path_prefix,
                                               notification.certificate_id(), certificate_path_suffix));
  }
  if (!confirms) {
    envelope.add("UnsubscribeURL", fmt::format("{}/?Action=Unsubscribe&SubscriptionArn={}", notification.base_url(),
                                               subscription_arn_in(notification, addressing.subscription)));
  }
  envelope.add_attributes(body);
  return envelope.finish();
}

std::string sequence_number(MessageId id) { return fmt::format(FMT_COMPILE("1{:019}"), id); }

}  // namespace sluice
