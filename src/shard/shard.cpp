#include "shard/shard.h"

#include <fmt/format.h>

#include "async/await.h"
#include "shard/shard_session.h"
#include "telemetry/log.h"

namespace sluice {

Shard::Shard(ShardId id, ShardHost& host, const Platform& platform, std::unique_ptr<Log> log)
    : id_(id),
      host_(host),
      platform_(platform),
      loop_(*platform.loops[id % platform.loops.size()]),
      log_(std::move(log)) {}

Shard::~Shard() = default;

Task<> Shard::start() {
  Pending<std::exception_ptr> started;
  loop_.post([this, resolve = started.resolver()] { spawn(live(resolve)); });
  const std::exception_ptr error = co_await started;
  if (error) std::rethrow_exception(error);
}

void Shard::submit(pb::Command&& command, ReplyHandler&& handler) {
  loop_.post([this, command = std::move(command), handler = std::move(handler)]() mutable {
    submit_here(std::move(command), std::move(handler));
  });
}

void Shard::submit_here(pb::Command&& command, ReplyHandler&& handler) {
  if (!session_) return handler(reply_unstarted(std::move(command)));
  session_->submit(std::move(command), std::move(handler));
}

Task<> Shard::drain() {
  Pending<std::monostate> drained;
  loop_.post([this, resolve = drained.resolver()] {
    if (!session_) return resolve({});
    session_->drain([resolve] { resolve({}); });
  });
  co_await drained;
}

Task<> Shard::stop() {
  Pending<std::monostate> stopped;
  loop_.post([this, resolve = stopped.resolver()] {
    if (!living_) return resolve({});
    on_stopped_ = [resolve] { resolve({}); };
    stopping_.cancel(Cancellation::Reason::stopping);
  });
  co_await stopped;
}

Task<> Shard::live(absl::AnyInvocable<void(std::exception_ptr)> started) {
  living_ = true;
  std::exception_ptr first_error;
  while (!stopping_.cancelled() && !first_error) {
    try {
      Job serving = [&started] {
        if (started) std::exchange(started, nullptr)(nullptr);
      };
      co_await serve_one_session(std::move(serving));
    } catch (const StoreError& error) {
      if (started) {
        first_error = std::current_exception();
      } else {
        log_error(fmt::format("Shard {} cannot recover yet: {}", id_, error.what()));
      }
    }
    if (!first_error) co_await sleep_for(before_recovery_.next(), stopping_);
  }
  living_ = false;
  if (started) started(first_error);
  if (on_stopped_) std::exchange(on_stopped_, nullptr)();
}

Task<> Shard::serve_one_session(Job serving) {
  Pending<std::monostate> gone;
  auto session = std::make_shared<ShardSession>(ShardHome{id_, loop_, *log_, host_, platform_, give_backs_},
                                                [resolve = gone.resolver()] { resolve({}); });
  std::exception_ptr error;
  try {
    Job recover = [&session, again = has_served_] { session->recover(again); };
    co_await run_on(platform_.recoverers ? *platform_.recoverers : *platform_.writers, std::move(recover));
  } catch (const StoreError&) {
    error = std::current_exception();
  }

  if (!error && !stopping_.cancelled()) {
    Pending<std::monostate> over;
    const auto finish = [&] {
      if (std::exchange(session_, nullptr)) over.resolver()({});
    };
    const Cancellation::Scope scope(stopping_, finish);
    session_ = session.get();
    session->start(finish);
    serving();
    co_await over;
    session->end();
    has_served_ = true;
    if (session->has_committed()) before_recovery_.reset();
  }

  // The log is not touched again until the last read and write of this session are done.
  session.reset();
  co_await gone;
  if (error) std::rethrow_exception(error);
}

}  // namespace sluice
