#pragma once

#include <array>
#include <span>
#include <string_view>

namespace sluice {

using Md5Digest = std::array<char, 16>;

// Computes the MD5 of each text. MD5 is inherently serial, but SIMD lanes can hash several texts at once for little
// more than the cost of the longest. OpenSSL has no such function.
void md5_each(std::span<const std::string_view> texts, std::span<Md5Digest> digests);

}  // namespace sluice
