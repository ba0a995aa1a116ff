#include "cli/remote/query_protocol.h"

#include <sstream>

#include <boost/property_tree/xml_parser.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

namespace sluice::remote {
namespace {

namespace json = boost::json;

constexpr int xml_depth_max = 32;

void add_parameter(std::string& form, const std::string& name, const json::value& value) {
  int number = 0;
  if (const json::array* list = value.if_array()) {
    for (const json::value& item : *list) add_parameter(form, fmt::format("{}.member.{}", name, ++number), item);
  } else if (!value.is_object()) {
    form += fmt::format("&{}={}", name, percent_encode(value.as_string()));
  } else if (name.ends_with("Attributes")) {
    const bool of_message = name.ends_with("MessageAttributes");
    for (const auto& member : value.get_object()) {
      const std::string entry = fmt::format("{}.entry.{}.", name, ++number);
      add_parameter(form, entry + (of_message ? "Name" : "key"), json::string(member.key()));
      add_parameter(form, entry + (of_message ? "Value" : "value"), member.value());
    }
  } else {
    for (const auto& member : value.get_object()) add_parameter(form, name + "." + member.key_c_str(), member.value());
  }
}

// The parser recurses, with no limit of its own.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at + 1 < text.size() && depth <= xml_depth_max; ++at) {
    if (text[at] == '<') depth += text[at + 1] == '/' ? -1 : 1;
    if (text[at] == '/' && text[at + 1] == '>') --depth;
  }
  return depth > xml_depth_max;
}

json::value element_as_json(const boost::property_tree::ptree& element) {
  json::array list;
  json::object members;
  for (const auto& [name, child] : element) {
    if (name == "member") {
      list.emplace_back(element_as_json(child));
    } else if (name == "entry") {
      members[child.get("key", "")] = child.get("value", "");
    } else if (!name.starts_with('<')) {  // Those are its XML attributes.
      members[name] = element_as_json(child);
    }
  }
  if (!list.empty()) return list;
  if (!members.empty()) return members;
  if (element.data().find_first_not_of(" \t\r\n") == std::string::npos) return nullptr;
  return json::string(element.data());
}

}  // namespace

std::string percent_encode(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string sns_form(std::string_view action, const json::object& input) {
  std::string form = fmt::format("Action={}&Version=2010-03-31", action);
  for (const auto& member : input) add_parameter(form, member.key(), member.value());
  return form;
}

std::optional<json::object> parse_query_answer(const std::string& text) {
  if (nests_too_deeply(text)) return std::nullopt;
  boost::property_tree::ptree document;
  try {
    std::istringstream stream(text);
    boost::property_tree::read_xml(stream, document, boost::property_tree::xml_parser::no_comments);
  } catch (const boost::property_tree::xml_parser_error&) {
    return std::nullopt;
  }
  if (document.size() != 1 || !document.front().first.ends_with("Response")) return std::nullopt;
  json::value root = element_as_json(document.front().second);
  return root.is_object() ? std::move(root.get_object()) : json::object();
}

}  // namespace sluice::remote
