#include "model/portable_message.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/json_size.h"
#include "base/text.h"
#include "model/characters.h"
#include "model/invalid_input.h"
#include "model/limits.h"
#include "model/number.h"

namespace sluice {
namespace {

namespace json = boost::json;

constexpr std::size_t portable_attributes_max = json_values_max;  // As many properties as one OCI request can hold.
constexpr std::size_t portable_type_characters_max = 256;
constexpr std::size_t portable_trace_bytes_max = 4096;
constexpr std::int64_t portable_time_max = std::int64_t{1} << 47;

// An export or a peek gives these. Any other unknown member is refused, since it may be a misspelt one.
constexpr auto informative_members = std::to_array<std::string_view>(
    {"id", "ociId", "state", "receives", "bytes", "sentAt", "expiresAt", "deadLetterOf", "deadLetterOfDeleted",
     "deadLetteredAt", "deadLetteredAfterReceives", "queue", "position", "waits"});

template <class... Arguments>
InvalidInput unportable(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return {InvalidInput::parameter_value, format, std::forward<Arguments>(arguments)...};
}

std::string portable_text(std::string_view name, const json::value& value) {
  if (!value.is_string()) throw unportable("{} must be a string", excerpt(name));
  return std::string(value.get_string());
}

std::string portable_token(std::string_view name, const json::value& value) {
  std::string token = portable_text(name, value);
  if (!is_token(token)) throw unportable("{} must be 1 to 128 ASCII characters, with no space", name);
  return token;
}

void check_portable_attribute(const pb::Attribute& attribute, bool in_base64) {
  const std::string_view type = attribute.type();
  const std::string_view base = type.substr(0, type.find('.'));
  const auto invalid = [&](std::string_view reason) {
    return unportable("the attribute '{}' {}", excerpt(attribute.name()), reason);
  };
  if ((base != "String" && base != "Number" && base != "Binary") ||
      count_characters(type) > portable_type_characters_max || find_forbidden_character(type)) {
    throw invalid("needs a type of String, Number or Binary, perhaps with a period and a label, in 256 characters");
  }
  if (base == "Binary" && (!in_base64 || attribute.value().empty())) throw invalid("needs a non-empty valueBase64");
  if (base != "Binary" && in_base64) throw invalid("is not Binary, so it needs value and not valueBase64");
  if (base == "Number" && !normalize_number(attribute.value())) throw invalid("is not a number that SQS takes");
}

void read_portable_attribute(const json::value& given, pb::Attribute& attribute) {
  if (!given.is_object()) throw unportable("each attribute must be an object, with name, type and value");
  int values = 0;
  bool in_base64 = false;
  for (const auto& member : given.get_object()) {
    const std::string_view name = member.key();
    if (member.value().is_null()) continue;
    std::string text = portable_text(fmt::format("an attribute's {}", name), member.value());
    if (name == "name") {
      attribute.set_name(std::move(text));
    } else if (name == "type") {
      attribute.set_type(std::move(text));
    } else if (name == "value" || name == "valueBase64") {
      ++values;
      in_base64 = name == "valueBase64";
      auto bytes = in_base64 ? from_base64(text) : std::optional(std::move(text));
      if (!bytes) throw unportable("an attribute's valueBase64 is not base64");
      attribute.set_value(std::move(*bytes));
    } else {
      throw unportable("an attribute has no member '{}'", excerpt(name));
    }
  }
  if (attribute.name().empty() || values != 1)
    throw unportable("each attribute needs a name, and value or valueBase64");
  check_portable_attribute(attribute, in_base64);
}

void read_portable_attributes(const json::value& given, pb::Body& body) {
  if (!given.is_array() || given.get_array().size() > portable_attributes_max) {
    throw unportable("attributes must be a list of at most {}", portable_attributes_max);
  }
  auto& attributes = *body.mutable_attributes();
  for (const json::value& each : given.get_array()) read_portable_attribute(each, *attributes.Add());
  std::sort(attributes.pointer_begin(), attributes.pointer_end(),
            [](const pb::Attribute* left, const pb::Attribute* right) { return left->name() < right->name(); });
  const auto twice = std::adjacent_find(attributes.begin(), attributes.end(), [](const auto& left, const auto& right) {
    return left.name() == right.name();
  });
  if (twice != attributes.end()) throw unportable("the attribute '{}' is given twice", excerpt(twice->name()));
}

void read_portable_member(std::string_view name, const json::value& value, PortableMessage& message) {
  if (name == "body") {
    message.body.set_text(portable_text(name, value));
    if (message.body.text().size() > message_bytes_max) throw unportable("the body is over the limit of 1 MiB");
  } else if (name == "channel") {
    message.channel = portable_text(name, value);
    if (!message.channel.empty() && !is_channel_id(message.channel))
      throw unportable("channel must be at most 256 bytes, with no control character");
  } else if (name == "attributes") {
    read_portable_attributes(value, message.body);
  } else if (name == "dueAt") {
    if (!value.is_int64() || value.get_int64() < 0 || value.get_int64() >= portable_time_max)
      throw unportable("dueAt must be a whole number of milliseconds since 1970");
    message.due_at = from_millis(value.get_int64());
  } else if (name == "traceHeader") {
    message.body.set_trace_header(portable_text(name, value));
    const std::string& header = message.body.trace_header();
    if (header.size() > portable_trace_bytes_max || find_forbidden_character(header))
      throw unportable("traceHeader must be at most {} bytes, of characters that SQS allows", portable_trace_bytes_max);
  } else if (name == "deduplicationId") {
    message.body.set_deduplication_id(portable_token(name, value));
  } else if (name == "repeatKey") {
    message.repeat_key = portable_token(name, value);
  } else if (std::ranges::find(informative_members, name) == informative_members.end()) {
    throw unportable("a message has no member '{}'", excerpt(name));
  }
}

}  // namespace

PortableMessage read_portable_message(const json::value& value) {
  const json::value* body = value.is_object() ? value.get_object().if_contains("body") : nullptr;
  if (!body || body->is_null()) throw unportable("a message must be a JSON object with a body");
  PortableMessage message;
  for (const auto& member : value.get_object()) {
    if (!member.value().is_null()) read_portable_member(member.key(), member.value(), message);
  }
  return message;
}

}  // namespace sluice
