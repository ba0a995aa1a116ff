#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/utf8.h"

// Which characters are allowed in names, ids, tags and bodies.

namespace sluice {

// Returns the first character that XML 1.0, and so an SQS message, forbids. Invalid UTF-8 gives a value above U+10FFFF.
std::optional<std::uint32_t> find_forbidden_character(std::string_view text);

// Replaces each forbidden character with U+FFFD.
std::string replace_forbidden_characters(std::string_view text);

// Twelve digits.
bool is_account(std::string_view text);

// 1 to 80 of A-Z a-z 0-9 _ -, as in a queue's name or a batch entry's id.
bool is_identifier(std::string_view text);

// 1 to 128 ASCII characters, with no space or control, as in a MessageGroupId.
bool is_token(std::string_view text);

// 1 to 256 bytes of UTF-8, with no control character: any id that some API can give a channel.
bool is_channel_id(std::string_view text);

// Only Latin letters, accented or not, digits, and _ - .
bool has_attribute_name_characters(std::string_view text);

// Only letters and digits of any script, white space, and _ . : / = + - @
bool has_tag_characters(std::string_view text);

// Truncates and escapes untrusted text for an error message.
std::string excerpt(std::string_view text);

}  // namespace sluice
