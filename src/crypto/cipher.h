#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// AES-256-GCM. Sealed text is nonce:12 | ciphertext | tag:16, which is part of the stored format.

namespace sluice {

constexpr std::size_t cipher_key_bytes = 32;

std::string seal(std::string_view key, std::string_view plaintext);

// Returns nullopt if the key is wrong or the text was altered.
std::optional<std::string> unseal(std::string_view key, std::string_view sealed);

}  // namespace sluice
