#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Cryptographic primitives. Every result is raw bytes.

namespace sluice {

std::string md5(std::string_view data);
std::string sha256(std::string_view data);
std::string hmac_sha256(std::string_view key, std::string_view data);

// A 16-byte message authentication code under a 16-byte key.
using SipHash = std::array<char, 16>;
SipHash siphash(std::string_view key, std::string_view data);

// Compares in constant time, so that timing does not reveal where the two differ.
bool equal_secrets(std::string_view left, std::string_view right);

std::string secure_random_bytes(std::size_t count);
std::uint64_t secure_random_number();

}  // namespace sluice
