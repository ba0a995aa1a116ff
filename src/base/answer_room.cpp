#include "base/answer_room.h"

#include <algorithm>

#include "base/transit_shares.h"

namespace sluice {
namespace {

// This much is part of what a connection costs, so an ordinary answer touches no shared counter.
constexpr std::uint64_t unreserved_bytes_max = 16 << 10;
constexpr std::uint64_t reserved_step_bytes = 32 << 10;

constexpr std::uint64_t message_overhead_bytes = 512;

// Every body is held twice: decoded, and in the answer's text. One at a time is also held as read, sealed and
// decrypted, and later grows by its escapes. At worst that makes it six times as long, so the first message of an
// answer never turns out not to fit.
std::uint64_t cost_of(const AnswerRoom::Contents& contents) {
  return 2 * contents.bytes + std::max(6 * contents.largest, contents.largest + contents.escapes);
}

}  // namespace

bool AnswerRoom::add(std::uint64_t stored_bytes, std::uint64_t escape_bytes) {
  const Contents grown{contents_.bytes + stored_bytes + message_overhead_bytes,
                       std::max(contents_.largest, stored_bytes), contents_.escapes + escape_bytes};
  const std::uint64_t cost = cost_of(grown);
  if (cost > std::max(charge_.bytes(), unreserved_bytes_max)) {
    MemoryAccount& buffers = charge_.account();
    const std::uint64_t wanted = cost + reserved_step_bytes;
    const bool first = contents_.bytes == 0;
    const std::uint64_t ceiling = first || wanted <= transit::small_bytes_max
                                      ? transit::ceiling_for(wanted, buffers)
                                      : transit::eighths_of(buffers, transit::further_messages);
    if (!charge_.try_add(wanted - charge_.bytes(), ceiling)) {
      if (!first) return false;
      refused_bytes_ = wanted;
      buffers.note_shortage();
      return false;
    }
  }
  contents_ = grown;
  return true;
}

bool AnswerRoom::still_short() const {
  MemoryAccount& buffers = charge_.account();
  if (refused_bytes_ == 0 || buffers.used() + refused_bytes_ <= transit::ceiling_for(refused_bytes_, buffers))
    return false;
  buffers.note_shortage();
  return true;
}

std::uint64_t AnswerRoom::spare_bytes() const {
  const std::uint64_t ceiling = transit::eighths_of(charge_.account(), transit::further_messages);
  return (ceiling - std::min(ceiling, charge_.account().used())) / 3;
}

void AnswerRoom::clear() {
  charge_.set(0);
  contents_ = {};
}

}  // namespace sluice
