#include "model/characters.h"

#include <algorithm>
#include <locale>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

namespace sluice {
namespace {

template <class Predicate>
bool all_characters(std::string_view text, Predicate allowed) {
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    if (!allowed(take_character(next, end))) return false;
  }
  return true;
}

bool is_xml_character(std::uint32_t character) {
  if (character < 0x20) return character == '\t' || character == '\n' || character == '\r';
  return character <= 0xFFFD ||
         (character >= 0x10000 && character <= last_unicode_character);  // Surrogates fail to decode.
}

bool is_printable(std::uint32_t character) {
  return character >= 0x20 && character != 0x7F && character <= last_unicode_character;
}

bool is_identifier_byte(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || byte == '-'; }

}  // namespace

std::optional<std::uint32_t> find_forbidden_character(std::string_view text) {
  return find_refused(text, is_xml_character);
}

std::string replace_forbidden_characters(std::string_view text) {
  std::string replaced;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const char* const start = next;
    const bool allowed = is_xml_character(take_character(next, end));
    replaced += allowed ? std::string_view(start, next) : "\uFFFD";
  }
  return replaced;
}

bool is_account(std::string_view text) { return text.size() == 12 && std::ranges::all_of(text, absl::ascii_isdigit); }

bool is_identifier(std::string_view text) {
  return !text.empty() && text.size() <= 80 && std::ranges::all_of(text, is_identifier_byte);
}

bool is_token(std::string_view text) {
  return !text.empty() && text.size() <= 128 && std::ranges::all_of(text, absl::ascii_isgraph);
}

bool is_channel_id(std::string_view text) {
  return !text.empty() && text.size() <= 256 && all_characters(text, is_printable);
}

bool has_attribute_name_characters(std::string_view text) {
  return all_characters(text, [](std::uint32_t character) {
    if (character < 0x80) return is_identifier_byte(static_cast<char>(character)) || character == '.';
    return character >= U'À' && character <= U'ɏ' && character != U'×' && character != U'÷';
  });
}

bool has_tag_characters(std::string_view text) {
  static const std::locale unicode("C.UTF-8");
  return all_characters(text, [](std::uint32_t number) {
    const auto character = static_cast<wchar_t>(number);
    return is_xml_character(number) && (std::isalnum(character, unicode) || std::isspace(character, unicode) ||
                                        std::wstring_view(L"_.:/=+-@").find(character) != std::wstring_view::npos);
  });
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 100);
  while (length > 0 && length < text.size() && is_continuation_byte(text[length])) --length;
  std::string shown(text.substr(0, length));
  if (!all_characters(shown, is_printable) || find_forbidden_character(shown)) shown = absl::CHexEscape(shown);
  if (length < text.size()) shown += "...";
  return shown;
}

}  // namespace sluice
