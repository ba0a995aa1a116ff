#pragma once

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

}  // namespace sluice
