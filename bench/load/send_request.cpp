#include "bench/load/send_request.h"

#include <utility>

#include <fmt/format.h>

#include "base/random.h"
#include "crypto/primitives.h"

namespace sluice::bench {
namespace {

std::vector<std::size_t> find_slots(std::string_view text, std::string_view slot) {
  std::vector<std::size_t> offsets;
  for (auto at = text.find(slot); at != std::string_view::npos; at = text.find(slot, at + 1)) offsets.push_back(at);
  return offsets;
}

}  // namespace

std::string make_body(std::size_t bytes) {
  constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  Random random(1);
  std::string body(bytes, ' ');
  for (char& letter : body) letter = alphabet[random.below(alphabet.size())];
  return body;
}

SendRequest::SendRequest(std::string text, std::size_t channels, std::size_t first_channel)
    : text_(std::move(text)),
      channel_slots_(find_slots(text_, channel_slot)),
      unique_slots_(find_slots(text_, unique_slot)),
      channels_(channels),
      next_channel_(first_channel),
      next_unique_(secure_random_number()) {}

std::string_view SendRequest::next() {
  static_assert(channel_slot.size() == 6 && unique_slot.size() == 16);
  for (const std::size_t at : channel_slots_) fmt::format_to(&text_[at], "{:06}", next_channel_++ % channels_);
  for (const std::size_t at : unique_slots_) fmt::format_to(&text_[at], "{:016x}", next_unique_++);
  return text_;
}

}  // namespace sluice::bench
