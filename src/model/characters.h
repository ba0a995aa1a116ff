#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Which characters SQS allows where.

namespace sluice::sqs {

// The first that XML 1.0, and so a message, cannot carry. Bytes that are not UTF-8 give a number beyond Unicode.
std::optional<std::uint32_t> find_forbidden_character(std::string_view text);

// Puts U+FFFD in place of each.
std::string replace_forbidden_characters(std::string_view text);

bool is_utf8(std::string_view text);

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

std::size_t count_characters(std::string_view utf8);

// Users' text, made short and printable for an error message.
std::string excerpt(std::string_view text);

}  // namespace sluice::sqs
