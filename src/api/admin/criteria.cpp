#include "api/admin/criteria.h"

#include <algorithm>
#include <cstring>

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace sluice::admin {
namespace {

constexpr std::string_view attribute_parameter = "attribute.";
constexpr std::size_t sought_bytes_max = 2048;
constexpr std::size_t sought_attributes_max = 10;

bool is_uuid(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(
      text, shape, [](char given, char due) { return due == '-' ? given == '-' : absl::ascii_isxdigit(given); });
}

std::string sought_text(std::string_view parameter, std::string_view text) {
  if (text.size() > sought_bytes_max)
    throw aws::invalid_parameter(excerpt(parameter), text,
                                 fmt::format("It must be at most {} bytes.", sought_bytes_max));
  return std::string(text);
}

// Unlike find(), memmem takes linear time whatever the texts.
bool has_text(std::string_view body, std::string_view text) {
  return memmem(body.data(), body.size(), text.data(), text.size()) != nullptr;
}

bool has_attribute(const pb::Body& body, std::string_view name, std::string_view value) {
  return std::any_of(body.attributes().begin(), body.attributes().end(), [&](const pb::Attribute& attribute) {
    if (attribute.name() != name) return false;
    return attribute.value() == value ||
           (attribute.type().starts_with("Binary") && from_base64(value) == attribute.value());
  });
}

}  // namespace

Criteria::Criteria(const Call& call) : text_(sought_text("contains", call.text("contains"))) {
  if (!call.text("id").empty()) set_id(call.text("id"));
  for (const auto& [parameter, value] : call.query) {
    if (!parameter.starts_with(attribute_parameter)) continue;
    if (attributes_.size() == sought_attributes_max) {
      throw aws::invalid_parameter(excerpt(parameter), value,
                                   fmt::format("A search takes at most {} attributes.", sought_attributes_max));
    }
    attributes_.emplace_back(parameter.substr(attribute_parameter.size()), sought_text(parameter, value));
  }
}

void Criteria::set_id(std::string_view id) {
  const std::string trimmed = absl::AsciiStrToLower(absl::StripAsciiWhitespace(std::string(id)));
  if (is_uuid(trimmed)) sqs_id_ = trimmed;
  oci_id_ = parse_number<MessageId>(trimmed).value_or(0);
  if (!by_id()) {
    throw aws::invalid_parameter("id", id, "It must be what the sender was given: SQS's whole UUID, or OCI's number.");
  }
}

bool Criteria::met_by(const Catalog& catalog, const Delivery& message) const {
  if (oci_id_ != 0 && message.id != oci_id_) return false;
  if (!sqs_id_.empty() && message_uuid(catalog, message.id).text() != sqs_id_ &&
      message.body.notification().id() != sqs_id_)
    return false;
  const auto is_there = [&](const auto& sought) { return has_attribute(message.body, sought.first, sought.second); };
  return std::ranges::all_of(attributes_, is_there) && (text_.empty() || has_text(message.body.text(), text_));
}

}  // namespace sluice::admin
