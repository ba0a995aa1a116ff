#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <boost/json/serialize.hpp>

#include "sqs/characters.h"
#include "sqs/input.h"
#include "sqs/query_protocol.h"

namespace sluice::sqs {
namespace {

constexpr std::string_view sqs_namespace = "http://queue.amazonaws.com/doc/2012-11-05/";
constexpr std::string_view sts_namespace = "https://sts.amazonaws.com/doc/2011-06-15/";

// A list or map, which XML spells as one element for each entry.
struct Repeated {
  std::string_view member;
  std::string_view element;
  std::string_view key;  // Empty for a list.
};

// Any other list holds the action's own kind of result.
constexpr auto repeated_members = std::to_array<Repeated>({
    {"Messages", "Message"},
    {"Failed", "BatchResultErrorEntry"},
    {"QueueUrls", "QueueUrl"},
    {"queueUrls", "QueueUrl"},
    {"Attributes", "Attribute", "Name"},
    {"MessageAttributes", "MessageAttribute", "Name"},
    {"Tags", "Tag", "Key"},
});

class XmlWriter {
 public:
  XmlWriter(std::string root, std::string_view xmlns)
      : root_(std::move(root)), xml_(fmt::format(R"(<?xml version="1.0"?><{} xmlns="{}">)", root_, xmlns)) {}

  void open(std::string_view name) { xml_.append("<").append(name).append(">"); }
  void close(std::string_view name) { xml_.append("</").append(name).append(">"); }

  void text_element(std::string_view name, std::string_view text) {
    open(name);
    if (find_forbidden_character(text)) {
      escape(replace_forbidden_characters(text));
    } else {
      escape(text);
    }
    close(name);
  }

  void element(std::string_view name, const json::value& value) {
    if (value.is_object()) return object_element(name, value.get_object());
    if (value.is_string()) return text_element(name, text_of(value));
    text_element(name, json::serialize(value));
  }

  // `other_entries` names the entries of a list that is not in the table.
  void object_element(std::string_view name, const json::object& members, std::string_view other_entries = {}) {
    if (members.empty()) return empty_element(name);
    open(name);
    for (const auto& member : members) {
      const auto* repeated = std::ranges::find(repeated_members, std::string_view(member.key()), &Repeated::member);
      const bool listed = repeated != repeated_members.end();
      if (const json::array* list = member.value().if_array()) {
        for (const json::value& entry : *list) element(listed ? repeated->element : other_entries, entry);
      } else if (listed) {
        map_elements(*repeated, member.value().as_object());
      } else {
        element(member.key(), member.value());
      }
    }
    close(name);
  }

  void empty_element(std::string_view name) { xml_.append("<").append(name).append("/>"); }

  http::Response finish(int status) {
    close(root_);
    return {.status = status, .content_type = "text/xml", .body = std::move(xml_)};
  }

 private:
  void map_elements(const Repeated& repeated, const json::object& map) {
    for (const auto& entry : map) {
      open(repeated.element);
      text_element(repeated.key, entry.key());
      element("Value", entry.value());
      close(repeated.element);
    }
  }

  void escape(std::string_view text) {
    for (const char byte : text) {
      switch (byte) {
        case '&': xml_ += "&amp;"; break;
        case '<': xml_ += "&lt;"; break;
        case '>': xml_ += "&gt;"; break;
        case '"': xml_ += "&quot;"; break;
        case '\r': xml_ += "&#xD;"; break;  // Parsers drop a raw one, which would break the digest.
        default: xml_ += byte;
      }
    }
  }

  std::string root_;
  std::string xml_;
};

}  // namespace

http::Response xml_response(const Action& action, const json::object& output, std::string_view request_id) {
  XmlWriter xml(fmt::format("{}Response", action.name),
                &action == &caller_identity_action ? sts_namespace : sqs_namespace);
  const std::string result = fmt::format("{}Result", action.name);
  if (action.output == Output::some) xml.object_element(result, output, result + "Entry");
  xml.open("ResponseMetadata");
  xml.text_element("RequestId", request_id);
  xml.close("ResponseMetadata");
  return xml.finish(200);
}

http::Response xml_response(const Error& error, std::string_view request_id) {
  const ErrorKind& kind = error.kind();
  if (kind == errors::missing_action) {
    return {.status = kind.status, .content_type = "text/xml", .body = "<UnknownOperationException/>"};
  }
  XmlWriter xml("ErrorResponse", sqs_namespace);
  xml.open("Error");
  xml.text_element("Type", kind.sender_fault() ? "Sender" : "Receiver");
  xml.text_element("Code", kind.query_code);
  const bool no_queue = kind == errors::queue_does_not_exist;
  xml.text_element("Message", no_queue ? "The specified queue does not exist for this wsdl version." : error.what());
  xml.empty_element("Detail");
  xml.close("Error");
  xml.text_element("RequestId", request_id);
  return xml.finish(kind.status);
}

}  // namespace sluice::sqs
