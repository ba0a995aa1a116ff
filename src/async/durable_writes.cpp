#include "async/durable_writes.h"

#include <algorithm>
#include <array>
#include <span>

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "async/event_loop.h"
#include "base/check.h"

namespace sluice {
namespace {

// Each shard has one write under way at most.
constexpr std::size_t writes_under_way_max = 32;

}  // namespace

DurableWrites::DurableWrites()
    : bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      on_bell_([this](std::uint32_t) { collect(); }),
      slots_(writes_under_way_max) {
  auto* loop = dynamic_cast<EventLoop*>(&Loop::current());
  if (!loop) return;
  try {
    loop->poller().watch_closely(bell_.number(), EPOLLIN | EPOLLET, &on_bell_);
  } catch (const std::system_error&) {
    return;
  }
  if (syscall(SYS_io_setup, writes_under_way_max, &context_) != 0) loop->poller().unwatch(bell_.number(), &on_bell_);
}

// Destroying a context takes tens of milliseconds, so an idle one is left to the exit, which ends all of them at once.
DurableWrites::~DurableWrites() {
  if (std::ranges::any_of(slots_, [](const Ended& slot) { return slot != nullptr; })) syscall(SYS_io_destroy, context_);
}

bool DurableWrites::begin(int file, std::uint64_t offset, std::string_view bytes, Ended ended) {
  const auto slot = std::ranges::find_if(slots_, [](const Ended& each) { return each == nullptr; });
  if (context_ == 0 || slot == slots_.end()) return false;
  iocb request{};
  request.aio_data = slot - slots_.begin();
  request.aio_lio_opcode = IOCB_CMD_PWRITE;
  request.aio_rw_flags = RWF_DSYNC | RWF_NOWAIT;
  request.aio_fildes = file;
  request.aio_buf = reinterpret_cast<std::uintptr_t>(bytes.data());
  request.aio_nbytes = bytes.size();
  request.aio_offset = static_cast<std::int64_t>(offset);
  request.aio_flags = IOCB_FLAG_RESFD;
  request.aio_resfd = bell_.number();
  iocb* requests = &request;
  if (syscall(SYS_io_submit, context_, 1L, &requests) != 1) return false;
  *slot = std::move(ended);
  return true;
}

void DurableWrites::collect() {
  std::array<io_event, writes_under_way_max> events{};
  timespec no_wait{};
  const long count = syscall(SYS_io_getevents, context_, 0L, events.size(), events.data(), &no_wait);
  if (count < 0 && errno == EINTR) return;  // None has ended, and the process is being stopped or frozen.
  require(count >= 0);
  for (const io_event& event : std::span(events).first(count)) std::exchange(slots_[event.data], nullptr)(event.res);
}

}  // namespace sluice
