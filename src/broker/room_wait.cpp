#include "broker/room_wait.h"

#include <algorithm>

#include "async/await.h"
#include "model/refusal.h"

namespace sluice {
namespace {

// Twice as long as it takes to cut off a client that has stopped reading.
constexpr Seconds room_wait_max{10};
constexpr Millis room_pause_max{32};

}  // namespace

Task<> RoomWait::pause(AnswerRoom& room, Cancellation& cancellation, Instant patient_until) {
  room.clear();
  const Loop& loop = Loop::current();
  short_since_ = std::min(short_since_, loop.now());
  do {
    if (loop.now() >= std::max(patient_until, short_since_ + room_wait_max)) throw Refusal(pb::MEMORY_FULL);
    co_await sleep_for(pause_, cancellation);
    pause_ = std::min(2 * pause_, room_pause_max);
  } while (!cancellation.cancelled() && room.still_short());
}

}  // namespace sluice
