#include "crypto/md5_lanes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <endian.h>

#include "crypto/primitives.h"

// No target_clones under ThreadSanitizer: the loader runs the resolver before the sanitizer is initialized.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define SLUICE_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SLUICE_WIDEST_VECTORS
#endif

namespace sluice {
namespace {

constexpr std::size_t lane_count = 16;
constexpr std::size_t md5_block_bytes = 64;
using Lanes = std::uint32_t __attribute__((vector_size(4 * lane_count), aligned(4)));
using LaneState = std::array<std::array<std::uint32_t, lane_count>, 4>;
using LaneWords = std::array<std::array<std::uint32_t, lane_count>, 16>;

// RFC 1321, section 3.4.
constexpr std::array<std::array<int, 4>, 4> md5_shifts{
    {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}}};
constexpr std::array<std::uint32_t, 4> md5_initial_state{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
const std::array<std::uint32_t, 64> md5_sines = [] {
  std::array<std::uint32_t, 64> sines{};
  for (int step = 0; step < 64; ++step)
    sines[step] = static_cast<std::uint32_t>(std::ldexp(std::abs(std::sin(step + 1.0)), 32));
  return sines;
}();

SLUICE_WIDEST_VECTORS void compress(LaneState& state, const LaneWords& words) {
  Lanes* const held = reinterpret_cast<Lanes*>(state.data());
  const Lanes* const word = reinterpret_cast<const Lanes*>(words.data());
  Lanes a = held[0], b = held[1], c = held[2], d = held[3];
#pragma GCC unroll 64
  for (int step = 0; step < 64; ++step) {
    const int round = step / 16;
    Lanes sum = a + md5_sines[step];
    if (round == 0) sum += word[step] + (d ^ (b & (c ^ d)));
    if (round == 1) sum += word[(5 * step + 1) % 16] + (c ^ (d & (b ^ c)));
    if (round == 2) sum += word[(3 * step + 5) % 16] + (b ^ c ^ d);
    if (round == 3) sum += word[7 * step % 16] + (c ^ (b | ~d));
    const int shift = md5_shifts[round][step % 4];
    a = d;
    d = c;
    c = b;
    b += sum << shift | sum >> (32 - shift);
  }
  held[0] += a;
  held[1] += b;
  held[2] += c;
  held[3] += d;
}

// The number of blocks, including MD5's padding: the 0x80 byte and the 64-bit length.
std::size_t padded_blocks(std::string_view text) { return (text.size() + 8) / md5_block_bytes + 1; }

void load_block(LaneWords& words, std::size_t lane, std::string_view text, std::size_t block) {
  const std::size_t start = block * md5_block_bytes;
  std::array<std::uint32_t, 16> bytes{};
  if (start + md5_block_bytes <= text.size()) {
    std::memcpy(bytes.data(), text.data() + start, md5_block_bytes);
  } else {
    char* const padded = reinterpret_cast<char*>(bytes.data());
    if (start <= text.size()) padded[text.copy(padded, md5_block_bytes, start)] = '\x80';
    const std::uint64_t bits = htole64(text.size() * 8);
    if (block + 1 == padded_blocks(text)) std::memcpy(&bytes[14], &bits, sizeof bits);
  }
#pragma GCC unroll 16
  for (std::size_t at = 0; at < bytes.size(); ++at) words[at][lane] = le32toh(bytes[at]);
}

void hash_in_lanes(std::span<const std::string_view> texts, std::span<Md5Digest> digests, std::size_t blocks) {
  LaneState state;
  for (std::size_t at = 0; at < state.size(); ++at) state[at].fill(md5_initial_state[at]);
  LaneWords words{};
  for (std::size_t block = 0; block < blocks; ++block) {
    for (std::size_t lane = 0; lane < texts.size(); ++lane) load_block(words, lane, texts[lane], block);
    compress(state, words);
    for (std::size_t lane = 0; lane < texts.size(); ++lane) {
      if (block + 1 != padded_blocks(texts[lane])) continue;
      const std::array digest{htole32(state[0][lane]), htole32(state[1][lane]), htole32(state[2][lane]),
                              htole32(state[3][lane])};
      std::memcpy(digests[lane].data(), digest.data(), sizeof digest);
    }
  }
}

}  // namespace

void md5_each(std::span<const std::string_view> texts, std::span<Md5Digest> digests) {
  // One SIMD pass costs about as much as hashing the longest text this many times without SIMD.
  constexpr std::size_t lanes_cost = 3;
  for (std::size_t first = 0; first < texts.size(); first += lane_count) {
    const auto group = texts.subspan(first, std::min(lane_count, texts.size() - first));
    std::size_t longest = 0;
    std::size_t total = 0;
    for (const std::string_view text : group) {
      longest = std::max(longest, padded_blocks(text));
      total += padded_blocks(text);
    }
    if (total > lanes_cost * longest) {
      hash_in_lanes(group, digests.subspan(first), longest);
      continue;
    }
    for (std::size_t at = 0; at < group.size(); ++at)
      md5(group[at]).copy(digests[first + at].data(), sizeof(Md5Digest));
  }
}

}  // namespace sluice
