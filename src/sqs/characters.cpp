#include "sqs/characters.h"

#include <algorithm>
#include <locale>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <boost/nowide/utf/utf.hpp>

namespace sluice::sqs {
namespace {

constexpr std::size_t block_bytes = 64;

std::uint32_t take_character(const char*& next, const char* end) {
  return boost::nowide::utf::utf_traits<char>::decode(next, end);
}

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
  return character <= 0xFFFD || (character >= 0x10000 && character <= 0x10FFFF);  // Surrogates fail to decode.
}

bool is_printable(std::uint32_t character) { return character >= 0x20 && character != 0x7F && character <= 0x10FFFF; }

bool is_identifier_byte(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || byte == '-'; }

bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

// A fixed length and no branch, so that compilers vectorise it at -O2.
bool is_plain_ascii_block(const char* block) {
  unsigned char unusual = 0;
  for (std::size_t index = 0; index < block_bytes; ++index) {
    const auto byte = static_cast<signed char>(block[index]);
    unusual |= (byte < 0x20) & (byte != '\t') & (byte != '\n') & (byte != '\r');
  }
  return unusual == 0;
}

}  // namespace

std::optional<std::uint32_t> find_forbidden_character(std::string_view text) {
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const std::size_t length = std::min<std::size_t>(block_bytes, end - next);
    const char* const block_end = next + length;
    if (length == block_bytes && is_plain_ascii_block(next)) next = block_end;
    while (next < block_end) {
      if (const std::uint32_t character = take_character(next, end); !is_xml_character(character)) return character;
    }
  }
  return std::nullopt;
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

bool is_utf8(std::string_view text) {
  return all_characters(text, [](std::uint32_t character) { return character <= 0x10FFFF; });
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

std::size_t count_characters(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, is_continuation_byte);
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 100);
  while (length > 0 && length < text.size() && is_continuation_byte(text[length])) --length;
  std::string shown(text.substr(0, length));
  if (!all_characters(shown, is_printable) || find_forbidden_character(shown)) shown = absl::CHexEscape(shown);
  if (length < text.size()) shown += "...";
  return shown;
}

}  // namespace sluice::sqs
