#include <algorithm>
#include <string>
#include <utility>

#include <boost/json/serialize.hpp>

#include "api/aws/input.h"
#include "api/aws/protocols.h"
#include "base/byte_search.h"
#include "model/characters.h"

namespace sluice::aws {
namespace {

class XmlWriter {
 public:
  XmlWriter(const Service& service, std::string root) : service_(service), root_(std::move(root)) {
    xml_.reserve(envelope_bytes);
    append({R"(<?xml version="1.0"?><)", root_, R"( xmlns=")", service.xml_namespace, R"(">)"});
  }

  [[nodiscard]] const Repeated* find_repeated(std::string_view member) const {
    const auto repeated = std::ranges::find(service_.repeated, member, &Repeated::member);
    return repeated == service_.repeated.end() ? nullptr : &*repeated;
  }

  void reserve(std::size_t bytes) { xml_.reserve(xml_.size() + bytes + envelope_bytes); }
  void open(std::string_view name) { append({"<", name, ">"}); }
  void close(std::string_view name) { append({"</", name, ">"}); }
  void plain_element(std::string_view name, std::string_view text) { append({"<", name, ">", text, "</", name, ">"}); }

  void open_list(std::string_view name) {
    if (service_.wraps_lists) open(name);
  }

  void close_list(std::string_view name) {
    if (service_.wraps_lists) close(name);
  }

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

  // `other_entries` is the element name for the entries of a list that is not in Service::repeated.
  void member(std::string_view name, const json::value& value, std::string_view other_entries = {}) {
    const Repeated* repeated = find_repeated(name);
    const json::array* list = value.if_array();
    if (!list && !repeated) return element(name, value);
    if (service_.wraps_lists && list && list->empty()) return empty_element(name);
    open_list(name);
    if (list) {
      for (const json::value& entry : *list) element(repeated ? repeated->element : other_entries, entry);
    } else {
      map_elements(*repeated, value.as_object());
    }
    close_list(name);
  }

  void empty_element(std::string_view name) { append({"<", name, "/>"}); }

  http::Response finish(int status) {
    close(root_);
    return {.status = status, .content_type = "text/xml", .body = std::move(xml_)};
  }

 private:
  // Typical of the root, the result and the metadata together, with the longer names of a few entries.
  static constexpr std::size_t envelope_bytes = 1000;

  void append(std::initializer_list<std::string_view> pieces) {
    for (const std::string_view piece : pieces) piece.size() == 1 ? xml_.push_back(piece[0]) : void(xml_.append(piece));
  }

  void object_element(std::string_view name, const json::object& members) {
    if (members.empty()) return empty_element(name);
    open(name);
    for (const auto& each : members) member(each.key(), each.value());
    close(name);
  }

  void map_elements(const Repeated& repeated, const json::object& map) {
    for (const auto& entry : map) {
      open(repeated.element);
      text_element(repeated.key, entry.key());
      element(repeated.value, entry.value());
      close(repeated.element);
    }
  }

  void escape(std::string_view text) {
    const auto is_markup = [](auto byte) {
      return (byte == '&') | (byte == '<') | (byte == '>') | (byte == '"') | (byte == '\r');
    };
    for (std::size_t plain = 0;; text.remove_prefix(plain + 1)) {
      plain = find_first_byte(text, is_markup);
      xml_.append(text.substr(0, plain));
      if (plain == text.size()) return;
      switch (text[plain]) {
        case '&': xml_ += "&amp;"; break;
        case '<': xml_ += "&lt;"; break;
        case '>': xml_ += "&gt;"; break;
        case '"': xml_ += "&quot;"; break;
        default: xml_ += "&#xD;";  // Parsers drop a raw carriage return, which would break the digest.
      }
    }
  }

  const Service& service_;
  std::string root_;
  std::string xml_;
};

class XmlResult final : public Result {
 public:
  XmlResult(const Service& service, const Action& action, std::string_view request_id)
      : xml_(service, std::string(action.name) + "Response"),
        has_output_(action.output == Output::some),
        result_(std::string(action.name) + "Result"),
        own_entry_(service.wraps_lists ? "member" : result_ + "Entry"),
        request_id_(request_id) {}

  void reserve(std::size_t bytes) override { xml_.reserve(bytes); }
  void add_text(std::string_view name, std::string_view text) override { result().text_element(name, text); }
  void add_tree(std::string_view name, const json::value& value) override { result().member(name, value, own_entry_); }
  void add_plain(std::string_view name, std::string_view text) override { result().plain_element(name, text); }

  void begin_entry(std::string_view list) override {
    const Repeated* repeated = xml_.find_repeated(list);
    entry_ = repeated ? repeated->element : std::string_view(own_entry_);
    if (list != list_) result().open_list(list);
    list_ = list;
    in_entry_ = true;
    xml_.open(entry_);
  }

  void end_entry() override {
    xml_.close(entry_);
    in_entry_ = false;
  }

  http::Response finish() override {
    if (opened_) result().close(result_);
    if (!opened_ && has_output_) xml_.empty_element(result_);
    xml_.open("ResponseMetadata");
    xml_.plain_element("RequestId", request_id_);
    xml_.close("ResponseMetadata");
    return xml_.finish(200);
  }

 private:
  XmlWriter& result() {
    if (!std::exchange(opened_, true)) xml_.open(result_);
    if (!in_entry_ && !list_.empty()) xml_.close_list(std::exchange(list_, {}));
    return xml_;
  }

  XmlWriter xml_;
  bool has_output_;
  std::string result_;
  std::string own_entry_;
  std::string_view request_id_;
  std::string_view entry_;
  std::string_view list_;  // The list that is open, if any.
  bool in_entry_ = false;
  bool opened_ = false;
};

}  // namespace

std::unique_ptr<Result> make_xml_result(const ActionRequest& asked, std::string_view request_id) {
  return std::make_unique<XmlResult>(asked.service, asked.action, request_id);
}

std::string_view query_error_message(const Error& error) {
  const bool no_queue = error.kind() == errors::queue_does_not_exist;
  return no_queue ? "The specified queue does not exist for this wsdl version." : error.what();
}

http::Response xml_response(const Service& service, const Error& given, std::string_view request_id) {
  const Error error = service.own_error(given);
  const ErrorKind& kind = error.kind();
  if (kind == errors::missing_action) {
    return {.status = kind.status, .content_type = "text/xml", .body = "<UnknownOperationException/>"};
  }
  XmlWriter xml(service, "ErrorResponse");
  xml.open("Error");
  xml.text_element("Type", kind.sender_fault() ? "Sender" : "Receiver");
  xml.text_element("Code", kind.query_code);
  xml.text_element("Message", query_error_message(error));
  if (service.has_error_detail) xml.empty_element("Detail");
  xml.close("Error");
  xml.text_element("RequestId", request_id);
  return xml.finish(kind.status);
}

}  // namespace sluice::aws
