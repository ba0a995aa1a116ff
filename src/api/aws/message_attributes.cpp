#include "api/aws/message_attributes.h"

#include <algorithm>
#include <utility>

#include <boost/endian/buffers.hpp>

#include "base/text.h"
#include "crypto/primitives.h"
#include "model/characters.h"
#include "model/number.h"

namespace sluice::aws {
namespace {

constexpr std::size_t name_characters_max = 256;      // Also limits DataType.
constexpr std::size_t trace_header_bytes_max = 4096;  // It counts toward no other limit. Real ones are near 100.

Error invalid_attribute(std::string_view name, std::string_view reason) {
  return {errors::invalid_parameter_value, "The message attribute '{}' is invalid. Reason: {}", excerpt(name), reason};
}

std::string_view without_label(std::string_view type) { return type.substr(0, type.find('.')); }

bool is_binary(const pb::Attribute& attribute) { return without_label(attribute.type()) == "Binary"; }
bool is_number(const pb::Attribute& attribute) { return without_label(attribute.type()) == "Number"; }

std::string normal_number(const pb::Attribute& attribute) {
  if (auto normal = normalize_number(attribute.value())) return std::move(*normal);
  throw invalid_attribute(attribute.name(),
                          "A Number is a decimal of at most 38 significant digits, 0 or from 1e-128 to 1e126.");
}

void check_attribute_name(std::string_view name) {
  if (name.empty() || count_characters(name) > name_characters_max) {
    throw invalid_attribute(name, "Its name must have 1 to 256 characters.");
  }
  if (!has_attribute_name_characters(name)) {
    throw invalid_attribute(name, "Its name may have only letters, digits, hyphens, underscores and periods.");
  }
  if (name.starts_with('.') || name.ends_with('.') || name.find("..") != std::string_view::npos) {
    throw invalid_attribute(name, "Its name must not start or end with a period, or have two in a row.");
  }
  if (equal_ignoring_case(name.substr(0, 4), "AWS.") || equal_ignoring_case(name.substr(0, 7), "Amazon.")) {
    throw invalid_attribute(name, "Its name must not start with AWS. or Amazon., which are reserved.");
  }
}

void check_attribute_type(std::string_view name, std::string_view type) {
  const std::string_view base = without_label(type);
  if (base != "String" && base != "Number" && base != "Binary") {
    throw invalid_attribute(name, "Its DataType must be String, Number or Binary, perhaps with a period and a label.");
  }
  if (count_characters(type) > name_characters_max || find_forbidden_character(type)) {
    throw invalid_attribute(name, "Its DataType may have at most 256 characters, of those allowed in a message.");
  }
}

std::string read_attribute_value(std::string_view name, const json::object& fields, bool binary) {
  if (!list_member(fields, "StringListValues").empty() || !list_member(fields, "BinaryListValues").empty()) {
    throw invalid_attribute(name, "List values are not supported.");
  }
  const std::string_view text = optional_text(fields, "StringValue").value_or("");
  const std::string_view encoded = optional_text(fields, "BinaryValue").value_or("");
  if (binary) {
    std::string bytes = from_base64(encoded).value_or("");
    if (bytes.empty() || !text.empty()) {
      throw invalid_attribute(name, "Its type takes a non-empty BinaryValue in base64, and no other value.");
    }
    return bytes;
  }
  if (text.empty() || !encoded.empty()) {
    throw invalid_attribute(name, "Its type takes a non-empty StringValue, and no other value.");
  }
  if (const auto character = find_forbidden_character(text)) {
    throw invalid_attribute(name, fmt::format("Its value has the forbidden character U+{:04X}.", *character));
  }
  return std::string(text);
}

bool selects(std::string_view item, std::string_view name) {
  if (item == "All" || item == "*") return true;
  if (item.ends_with(".*")) return name.starts_with(item.substr(0, item.size() - 2));
  return item == name;
}

void append_with_length(std::string& buffer, std::string_view field) {
  const boost::endian::big_uint32_buf_t length(field.size());
  buffer.append(reinterpret_cast<const char*>(length.data()), sizeof length).append(field);
}

}  // namespace

std::size_t size_as_sent(const json::object& attributes) {
  std::size_t size = 0;
  for (const auto& attribute : attributes) {
    const auto field = [&](std::string_view name) {
      return optional_text(attribute.value().get_object(), name).value_or("");
    };
    const std::size_t base64_digits = field("BinaryValue").find_last_not_of('=') + 1;
    size += attribute.key().size() + field("DataType").size() + field("StringValue").size() + base64_digits * 3 / 4;
  }
  return size;
}

MessageAttributes parse_message_attributes(const json::object& attributes, std::size_t count_max) {
  if (attributes.size() > count_max) {
    throw Error(errors::invalid_parameter_value, "A message may have at most {} attributes. This one has {}.",
                count_max, attributes.size());
  }
  MessageAttributes parsed;
  for (const auto& entry : attributes) {
    const std::string_view name = entry.key();
    const json::object& fields = entry.value().get_object();
    const std::string_view type = optional_text(fields, "DataType").value_or("");
    check_attribute_name(name);
    check_attribute_type(name, type);
    pb::Attribute& attribute = *parsed.Add();
    attribute.mutable_name()->assign(name);
    attribute.mutable_type()->assign(type);
    attribute.set_value(read_attribute_value(name, fields, is_binary(attribute)));
  }
  std::sort(parsed.pointer_begin(), parsed.pointer_end(),
            [](const pb::Attribute* left, const pb::Attribute* right) { return left->name() < right->name(); });
  return parsed;
}

void check_number(const pb::Attribute& attribute) {
  if (is_number(attribute)) normal_number(attribute);
}

void normalize_numbers(MessageAttributes& attributes) {
  for (pb::Attribute& attribute : attributes) {
    if (is_number(attribute)) attribute.set_value(normal_number(attribute));
  }
}

bool is_storable_trace(std::string_view header) {
  return header.size() <= trace_header_bytes_max && !find_forbidden_character(header);
}

void store_request_trace(const Call& call, pb::Body& body) {
  const auto header = call.request.header("X-Amzn-Trace-Id");
  if (header && is_storable_trace(*header)) body.mutable_trace_header()->assign(*header);
}

void keep_selected(MessageAttributes& attributes, const json::array& filter) {
  const auto unselected = [&](const pb::Attribute& attribute) {
    return std::ranges::none_of(filter,
                                [&](const json::value& item) { return selects(text_of(item), attribute.name()); });
  };
  attributes.erase(std::remove_if(attributes.begin(), attributes.end(), unselected), attributes.end());
}

json::object to_json(const Call& call, const MessageAttributes& attributes) {
  json::object map = call.new_object(attributes.size());
  for (const pb::Attribute& attribute : attributes) {
    json::object fields = call.new_object(2);
    fields.emplace("DataType", attribute.type());
    if (is_binary(attribute)) {
      fields.emplace("BinaryValue", to_base64(attribute.value()));
    } else {
      fields.emplace("StringValue", attribute.value());
    }
    map.emplace(attribute.name(), std::move(fields));
  }
  return map;
}

std::string md5_of(const MessageAttributes& attributes) {
  if (attributes.empty()) return {};
  std::string buffer;
  for (const pb::Attribute& attribute : attributes) {
    append_with_length(buffer, attribute.name());
    append_with_length(buffer, attribute.type());
    buffer += is_binary(attribute) ? '\2' : '\1';
    append_with_length(buffer, attribute.value());
  }
  return md5(buffer);
}

}  // namespace sluice::aws
