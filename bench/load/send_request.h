#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::bench {

// Letters and digits, which no protocol escapes, in an order that does not compress.
std::string make_body(std::size_t bytes);

// A request template. Each use overwrites its fixed-width placeholders (slots) in place.
class SendRequest {
 public:
  static constexpr std::string_view channel_slot = "<chan>";           // Takes each channel's name in turn.
  static constexpr std::string_view unique_slot = "<unique-number->";  // Takes a new number each time.

  SendRequest(std::string text, std::size_t channels, std::size_t first_channel);

  std::string_view next();

 private:
  std::string text_;
  std::vector<std::size_t> channel_slots_;
  std::vector<std::size_t> unique_slots_;
  std::size_t channels_;
  std::size_t next_channel_;
  std::uint64_t next_unique_;
};

// A channel slot holds six digits.
constexpr std::size_t channels_max = 1'000'000;

}  // namespace sluice::bench
