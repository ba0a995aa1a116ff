#include "store/postgres/connection_pool.h"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include "telemetry/log.h"

namespace sluice::postgres {
namespace {

using std::chrono::steady_clock;

constexpr Millis ask_again_after = Seconds{1};
constexpr Millis warn_again_after = Seconds{600};  // Without a refusal.

std::string too_few_for_a_node(std::string_view refusal) {
  return fmt::format("a node needs at least 2 connections to the database, and got only 1. {}", refusal);
}

}  // namespace

ConnectionPool::ConnectionPool(std::string url, std::size_t connections_max)
    : url_(std::move(url)), connections_max_(connections_max), granted_(connections_max) {
  check_connection_string(url_);
}

void ConnectionPool::open_for_node() {
  const std::lock_guard lock(mutex_);
  kept_for_heartbeat_ = 1;
  idle_.push_back(std::make_unique<Connection>(url_, primary_));
  try {
    idle_.push_back(std::make_unique<Connection>(url_, primary_));
  } catch (const StoreError& refusal) {
    throw StoreError(too_few_for_a_node(refusal.what()));
  }
}

std::unique_ptr<Connection> ConnectionPool::borrow(Borrower& borrower, Deadline deadline) {
  std::unique_lock lock(mutex_);
  const auto waiter = waiting_.insert(waiting_.end(), {borrower});
  const absl::Cleanup leave = [&] {
    waiting_.erase(waiter);
    changed_.notify_all();
  };
  for (;;) {
    if (open_count() == 0) granted_ = connections_max_;
    const Deadline now = steady_clock::now();
    if (next_to_serve() == &*waiter) {
      // The first is the one that stays for the heartbeat.
      if (!idle_.back()->still_open() || !idle_.front()->still_open()) {
        forget_closed();
        continue;
      }
      std::unique_ptr<Connection> connection = std::move(idle_.back());
      idle_.pop_back();
      ++lent_;
      ++borrower.holding;
      ++held_[static_cast<std::size_t>(borrower.use)];
      return connection;
    }
    if (should_open(*waiter) && (now < deadline || !waiter->has_tried_opening)) {
      open_one(*waiter, lock);
    } else if (now >= deadline) {
      throw StoreError(shortage());
    } else {
      const Deadline ask_again = refused_at_.value_or(Deadline{}) + ask_again_after;
      changed_.wait_until(lock, std::min(deadline, ask_again > now ? ask_again : now + ask_again_after));
    }
  }
}

// The idle connections go the same way as one that broke, so they are suspect too, and the next one looks for the
// primary afresh. The heartbeat's is left for it to judge.
void ConnectionPool::give_back(Borrower& borrower, std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  --lent_;
  --borrower.holding;
  --held_[static_cast<std::size_t>(borrower.use)];
  if (connection->sound()) {
    idle_.push_back(std::move(connection));
  } else {
    idle_.resize(std::min(idle_.size(), idle_kept_from(borrower.use)));
  }
  changed_.notify_all();
}

std::size_t ConnectionPool::idle_kept_from(Use use) const {
  return use == Use::heartbeat || held_for(Use::heartbeat) > 0 ? 0 : kept_for_heartbeat_;
}

bool ConnectionPool::within_share(const Borrower& borrower) const {
  if (borrower.use == Use::anything) return true;
  if (borrower.use == Use::heartbeat) return borrower.holding == 0;
  const std::size_t all_but_one = granted_ - std::min(granted_, kept_for_heartbeat_ + 1);
  return held_for(borrower.use) < std::max<std::size_t>(all_but_one, 1) &&
         borrower.holding < std::max<std::size_t>(all_but_one / 2, 1);
}

const ConnectionPool::Waiter* ConnectionPool::next_to_serve() const {
  const Waiter* next = nullptr;
  for (const Waiter& waiter : waiting_) {
    const Use use = waiter.borrower.use;
    if (waiter.opening || idle_.size() <= idle_kept_from(use) || !within_share(waiter.borrower)) continue;
    if (use == Use::heartbeat) return &waiter;
    if (!next || held_for(use) < held_for(next->borrower.use)) next = &waiter;
  }
  return next;
}

bool ConnectionPool::should_open(const Waiter& waiter) const {
  if (open_count() + opening_ >= connections_max_) return false;
  const Use use = waiter.borrower.use;
  const bool none_is_free = idle_.size() <= idle_kept_from(use);
  if (granted_ == connections_max_) return none_is_free && within_share(waiter.borrower);
  const bool time_to_ask = opening_ == 0 && steady_clock::now() >= *refused_at_ + ask_again_after;
  if (use == Use::heartbeat) {
    return none_is_free && within_share(waiter.borrower) && (time_to_ask || !waiter.has_tried_opening);
  }
  return time_to_ask && (none_is_free || !within_share(waiter.borrower));  // One more also makes the shares larger.
}

void ConnectionPool::open_one(Waiter& waiter, std::unique_lock<std::mutex>& lock) {
  try {
    std::unique_ptr<Connection> connection;
    {
      waiter.opening = waiter.has_tried_opening = true;
      ++opening_;
      changed_.notify_all();
      lock.unlock();
      const absl::Cleanup resume = [&] {
        lock.lock();
        waiter.opening = false;
        --opening_;
        changed_.notify_all();
      };
      connection = std::make_unique<Connection>(url_, primary_);
    }
    idle_.push_back(std::move(connection));
    granted_ = std::max(granted_, open_count());
  } catch (const StoreError& refusal) {
    // libpq gives no code for a failed login, so any failure counts as a limit while other connections work.
    forget_closed();
    if (open_count() == 0) throw;
    note_refusal(refusal);
  }
}

void ConnectionPool::forget_closed() {
  std::erase_if(idle_, [](const auto& connection) { return !connection->still_open(); });
  changed_.notify_all();
}

void ConnectionPool::note_refusal(const StoreError& refusal) {
  const Deadline now = steady_clock::now();
  if (!refused_at_ || now > *refused_at_ + warn_again_after) {
    log_warning(fmt::format("The database refused another connection, so this node goes on with {} of {}. {}",
                            open_count(), connections_max_, refusal.what()));
  }
  granted_ = open_count();
  refused_at_ = now;
  refusal_ = refusal.what();
}

std::string ConnectionPool::shortage() const {
  if (granted_ <= kept_for_heartbeat_) return too_few_for_a_node(refusal_);
  return database_error("every connection stayed busy").what();
}

}  // namespace sluice::postgres
