#pragma once

#include <array>
#include <span>
#include <string_view>

namespace sluice {

using Md5Digest = std::array<char, 16>;

// The MD5 of each text. One MD5 is a chain that no processor can hurry, but several run side by side in vector lanes
// for little more than the cost of the longest. OpenSSL has no such call.
void md5_each(std::span<const std::string_view> texts, std::span<Md5Digest> digests);

}  // namespace sluice
