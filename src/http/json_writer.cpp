#include "http/json_writer.h"

#include <array>

#include <boost/json/serialize.hpp>

#include "base/byte_search.h"

namespace sluice::http {
namespace {

// Boost.JSON's escape sequence for each character that needs one.
const auto json_escapes = [] {
  std::array<std::string, '\\' + 1> escapes;
  for (std::size_t code = 0; code < escapes.size(); ++code) {
    const std::string quoted = boost::json::serialize(boost::json::string(1, static_cast<char>(code)));
    escapes[code] = quoted.substr(1, quoted.size() - 2);
  }
  return escapes;
}();

}  // namespace

void JsonWriter::key(std::string_view name) {
  string(name);
  put(':', false);
  after_value_ = false;
}

void JsonWriter::string(std::string_view text) {
  open('"');
  for (;;) {
    const std::size_t plain =
        find_first_byte(text, [](auto byte) { return (byte < 0x20) | (byte == '"') | (byte == '\\'); });
    reserve(text.size() + sizeof R"(\u0000)");
    copy(text.substr(0, plain));
    if (plain == text.size()) break;
    copy(json_escapes[static_cast<unsigned char>(text[plain])]);
    text.remove_prefix(plain + 1);
  }
  close('"');
}

void JsonWriter::value(const boost::json::value& value) {
  if (value.is_string()) return string(value.get_string());
  if (value.is_object()) return this->value(value.get_object());
  if (value.is_array()) {
    open('[');
    for (const boost::json::value& element : value.get_array()) this->value(element);
    return close(']');
  }
  const std::string scalar = boost::json::serialize(value);
  reserve(scalar.size() + 1);
  if (std::exchange(after_value_, true)) copy(",");
  copy(scalar);
}

void JsonWriter::value(const boost::json::object& object) {
  open('{');
  for (const auto& member : object) {
    key(member.key());
    value(member.value());
  }
  close('}');
}

void JsonWriter::plain_member(std::string_view name, std::string_view text) {
  reserve(name.size() + text.size() + sizeof R"(,"":"")");
  open('"');
  copy(name);
  copy(R"(":")");
  copy(text);
  close('"');
}

std::string JsonWriter::finish() {
  text_.resize(used_);
  return std::move(text_);
}

}  // namespace sluice::http
