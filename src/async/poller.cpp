#include "async/poller.h"

#include <algorithm>

#include "base/check.h"

namespace sluice {

void Poller::watch(int descriptor, std::uint32_t events, Watcher* watcher) {
  epoll_event wanted{.events = events, .data = {.ptr = watcher}};
  if (epoll_ctl(epoll_.number(), EPOLL_CTL_ADD, descriptor, &wanted) != 0)
    throw std::system_error(errno, std::generic_category(), "epoll_ctl");
}

void Poller::watch_closely(int descriptor, std::uint32_t events, Watcher* watcher) {
  watch(descriptor, events, watcher);
  close_watchers_.push_back(watcher);
}

void Poller::unwatch(int descriptor, const Watcher* watcher) {
  std::erase(close_watchers_, watcher);
  require(epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, descriptor, nullptr) == 0);
  forget_events_of(watcher);
}

void Poller::forget_events_of(const Watcher* watcher) {
  for (epoll_event& event : gathered_) {
    if (event.data.ptr == watcher) event.data.ptr = nullptr;
  }
}

void Poller::gather(bool may_sleep) {
  const int count = epoll_wait(epoll_.number(), events_.data(), static_cast<int>(events_.size()), may_sleep ? -1 : 0);
  require(count >= 0 || errno == EINTR);
  gathered_ = std::span(events_).first(std::max(count, 0));
  for (const epoll_event& event : gathered_) __builtin_prefetch(event.data.ptr);
}

void Poller::call_watchers() {
  const bool crowded = gathered_.size() == events_.size();
  for (std::size_t at = 0; crowded && at < close_watchers_.size(); ++at) {
    forget_events_of(close_watchers_[at]);
    (*close_watchers_[at])(0);
  }
  while (!gathered_.empty()) {
    const epoll_event event = gathered_.front();
    gathered_ = gathered_.subspan(1);
    if (event.data.ptr) (*static_cast<Watcher*>(event.data.ptr))(event.events);
  }
}

}  // namespace sluice
