#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <absl/functional/any_invocable.h>
#include <linux/aio_abi.h>

#include "async/poller.h"

namespace sluice {

// Has the kernel write and sync in the background, through Linux's AIO, which saves waking a thread twice for each.
// Each EventLoop has one, in Loop::local.
class DurableWrites {
 public:
  // `result` is the count of bytes that are durable, or a negated errno. EAGAIN says that it would have had to block.
  using Ended = absl::AnyInvocable<void(std::int64_t result)>;

  DurableWrites();
  DurableWrites(const DurableWrites&) = delete;
  DurableWrites& operator=(const DurableWrites&) = delete;
  ~DurableWrites();

  // Returns false, and never calls back, if the kernel does not take it. The file must be open for direct I/O.
  bool begin(int file, std::uint64_t offset, std::string_view bytes, Ended ended);

 private:
  void collect();

  aio_context_t context_ = 0;  // 0 if the kernel, or a sandbox, allows none.
  FileDescriptor bell_;
  Poller::Watcher on_bell_;
  std::vector<Ended> slots_;  // Null where free.
};

}  // namespace sluice
