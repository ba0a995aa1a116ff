#pragma once

#include "async/cancellation.h"
#include "async/task.h"
#include "base/answer_room.h"
#include "base/time.h"

namespace sluice {

// Paces the attempts of one call whose answer has no room, here or on its shard's node. Nothing wakes it, so those that
// release memory need no lock.
class RoomWait {
 public:
  // Empties `room`, and sleeps until another attempt may succeed or it is cancelled. Throws MEMORY_FULL once the call
  // has been short for ten seconds, and `patient_until` has passed.
  Task<> pause(AnswerRoom& room, Cancellation& cancellation, Instant patient_until = {});

 private:
  Instant short_since_ = never;
  Millis pause_{1};
};

}  // namespace sluice
