#pragma once

#include <string>
#include <string_view>

#include "base/ids.h"
#include "schema/stored/body.pb.h"

// What a subscriber gets of a published message: the text that is signed, and the envelope.

namespace sluice {

using Protocol = pb::Subscription::Protocol;

// The members of an envelope that differ from one subscription to the next, or that the shard decides.
struct Addressing {
  Protocol protocol = pb::Subscription::SQS;
  std::string_view subscription;  // Its marked name.
  std::string_view message_id;
  MessageId sequence_number = 0;  // Only from a FIFO topic.
};

// A subscription's dead letter is already in the form that it is delivered in.
inline bool is_rendered(const pb::Body& body) {
  return !body.has_notification() || !body.notification().subscription().empty();
}

// The name of the queue or subscription that a dead letter came from. Empty for any other message.
const std::string& origin_name(const pb::Body& body);

const std::string& text_for(const pb::Body& body, Protocol protocol);

// Where the signature of that text is kept. It is empty until the text has been signed.
std::string& signature_for(pb::Body& body, Protocol protocol);
std::string text_to_sign(const pb::Body& body, Protocol protocol);

std::string subscription_arn_in(const pb::Notification& notification, std::string_view subscription);
std::string_view name_of(pb::Notification::Type type);
std::string confirmation_url(const pb::Notification& notification);

constexpr std::string_view certificate_path_prefix = "/SimpleNotificationService-";
constexpr std::string_view certificate_path_suffix = ".pem";

std::string envelope_of(const pb::Body& body, const Addressing& addressing);

// Twenty digits, so that these sort alike as text and as numbers.
std::string sequence_number(MessageId id);

}  // namespace sluice
