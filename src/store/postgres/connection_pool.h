#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/postgres/connection.h"

namespace sluice::postgres {

// `anything` is for a pool's only borrower, which has no share to keep to.
enum class Use { heartbeat, catalog, write, read, anything };

// One source of statements, such as the reads of one log. Its count belongs to the pool.
struct Borrower {
  const Use use;
  std::size_t holding = 0;
};

// Shares out a process's connections, which open as they are needed. Safe from any thread.
//   - One is kept for the heartbeat. If that is lost, the heartbeat gets the next that is free.
//   - Of the rest, no use holds all, and no borrower holds half. The use that holds the fewest goes first.
//   - If the database refuses another, the same rules apply to those that are open, and it is asked again later.
class ConnectionPool {
 public:
  // Throws StoreError if `url` is malformed; the error does not quote it.
  ConnectionPool(std::string url, std::size_t connections_max);

  // Opens the two connections that a node needs, and from then on keeps one for the heartbeat. Call it first.
  void open_for_node();

  // Throws StoreError at the deadline, or at once if no connection is open and none can be opened.
  std::unique_ptr<Connection> borrow(Borrower& borrower, Deadline deadline);
  void give_back(Borrower& borrower, std::unique_ptr<Connection> connection);

 private:
  struct Waiter {
    Borrower& borrower;
    bool opening = false;
    bool has_tried_opening = false;
  };

  [[nodiscard]] std::size_t open_count() const { return idle_.size() + lent_; }
  [[nodiscard]] std::size_t held_for(Use use) const { return held_[static_cast<std::size_t>(use)]; }
  [[nodiscard]] std::size_t idle_kept_from(Use use) const;
  [[nodiscard]] bool within_share(const Borrower& borrower) const;
  [[nodiscard]] const Waiter* next_to_serve() const;
  [[nodiscard]] bool should_open(const Waiter& waiter) const;
  void open_one(Waiter& waiter, std::unique_lock<std::mutex>& lock);
  void forget_closed();
  void note_refusal(const StoreError& refusal);
  [[nodiscard]] std::string shortage() const;

  const std::string url_;
  const std::size_t connections_max_;
  const std::shared_ptr<KnownPrimary> primary_ = std::make_shared<KnownPrimary>();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t kept_for_heartbeat_ = 0;
  std::size_t granted_;  // How many the database is thought to allow.
  std::size_t lent_ = 0;
  std::size_t opening_ = 0;
  std::array<std::size_t, static_cast<std::size_t>(Use::anything) + 1> held_{};
  std::vector<std::unique_ptr<Connection>> idle_;
  std::list<Waiter> waiting_;
  std::optional<Deadline> refused_at_;
  std::string refusal_;
};

}  // namespace sluice::postgres
