#include "net/request_room.h"

#include <algorithm>

#include "async/await.h"
#include "base/transit_shares.h"

namespace sluice::net {
namespace {

constexpr std::size_t unreserved_request_bytes_max = 6 << 10;
constexpr std::size_t request_payload_bytes_max = 1 << 20;

constexpr Seconds request_wait_max{20};

// Only the first in line looks, so those that release memory need no lock and wake nobody.
constexpr Millis pause_between_looks{2};

}  // namespace

// A request is held as it came and as parsed. Its messages are also held for the shard, and on their way to its node.
std::size_t RequestRoom::cost_of(std::size_t request_bytes) {
  if (request_bytes <= unreserved_request_bytes_max) return 0;
  return 2 * request_bytes + 2 * std::min(request_bytes, request_payload_bytes_max);
}

bool RequestRoom::try_resize(std::size_t bytes) {
  if (bytes > this->bytes()) {
    const bool would_overtake = bytes > transit::small_bytes_max && capacity_.large_requests_waiting_ != 0;
    return !would_overtake && try_grow(bytes);
  }
  in_buffers_.set(bytes);
  in_requests_.set(bytes);
  return true;
}

void RequestRoom::clear() {
  in_buffers_.set(0);
  in_requests_.set(0);
}

Task<bool> RequestRoom::wait_for(std::size_t bytes, Cancellation& cancellation) {
  clear();
  const Loop& loop = Loop::current();
  const Instant deadline = loop.now() + request_wait_max;
  const bool large = bytes > transit::small_bytes_max;
  AsyncMutex& line = large ? capacity_.large_requests_turn_ : capacity_.small_requests_turn_;
  if (large) ++capacity_.large_requests_waiting_;
  const AsyncMutex::Guard turn = co_await line.lock();
  while (!cancellation.cancelled() && !try_grow(bytes) && loop.now() < deadline) {
    co_await sleep_for(pause_between_looks, cancellation);
  }
  if (large) --capacity_.large_requests_waiting_;
  co_return this->bytes() != 0;
}

std::uint64_t RequestRoom::shortages() const {
  return in_requests_.account().shortages() + in_buffers_.account().shortages();
}

bool RequestRoom::try_grow(std::size_t bytes) {
  const std::size_t before = this->bytes();
  const std::uint64_t share = bytes > transit::small_bytes_max ? transit::large_requests : transit::small_requests;
  if (!in_requests_.try_add(bytes - before, transit::ceiling_for(bytes, in_requests_.account(), share))) {
    in_requests_.account().note_shortage();
    return false;
  }
  MemoryAccount& buffers = in_buffers_.account();
  if (in_buffers_.try_add(bytes - before, transit::ceiling_for(bytes, buffers, transit::anything_large))) return true;
  in_requests_.set(before);
  buffers.note_shortage();
  return false;
}

}  // namespace sluice::net
