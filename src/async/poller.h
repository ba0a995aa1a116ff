#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <absl/functional/any_invocable.h>
#include <sys/epoll.h>

#include "async/file_descriptor.h"

namespace sluice {

// An epoll set, which calls a watcher for each descriptor that is ready. For one thread at a time.
class Poller {
 public:
  // It gets epoll's events, and must stay in place while it is watching.
  using Watcher = absl::AnyInvocable<void(std::uint32_t events)>;

  // Throws std::system_error. The watcher may be null, if waking is enough.
  void watch(int descriptor, std::uint32_t events, Watcher* watcher);

  // The same, but it never waits behind the others: while more are ready than one gather takes, it is called anyway.
  void watch_closely(int descriptor, std::uint32_t events, Watcher* watcher);

  // The watcher is not called again, even for an event that was already gathered.
  void unwatch(int descriptor, const Watcher* watcher);

  void gather(bool may_sleep);
  void call_watchers();

  // Readable while any descriptor in the set is ready, so that another Poller can watch this one.
  [[nodiscard]] int descriptor() const { return epoll_.number(); }

 private:
  void forget_events_of(const Watcher* watcher);

  FileDescriptor epoll_ = FileDescriptor::made_by("epoll_create1", epoll_create1(EPOLL_CLOEXEC));
  std::array<epoll_event, 32> events_{};  // Few, so that their requests are still in the CPU's cache when answered.
  std::vector<Watcher*> close_watchers_;
  std::span<epoll_event> gathered_;  // Those whose watchers have yet to be called.
};

}  // namespace sluice
