#pragma once

#include <atomic>
#include <cstdint>
#include <random>

namespace sluice {

// A seeded generator, for decisions that a simulation must reproduce. For secrets, use crypto/primitives.h.
class Random {
 public:
  explicit Random(std::uint64_t seed) : generator_(seed) {}

  std::uint64_t next() { return generator_(); }

  // Avoids std distributions, whose results differ between standard libraries. The bias is below bound / 2^64.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

 private:
  std::mt19937_64 generator_;
};

// Seeded numbers for many threads. It is SplitMix64: a counter put through a bijection, so no number comes twice.
class SharedDraws {
 public:
  explicit SharedDraws(std::uint64_t seed) : counter_(seed) {}

  std::uint64_t next() {
    std::uint64_t value = counter_.fetch_add(0x9e3779b97f4a7c15, std::memory_order_relaxed);
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

 private:
  std::atomic<std::uint64_t> counter_;
};

}  // namespace sluice
