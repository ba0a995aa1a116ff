#include "auth/key_watch.h"

#include <algorithm>
#include <utility>

#include <boost/intrusive/list.hpp>

namespace sluice::auth {

// One loop's watches. They share a timer, which visits them only when a key has changed or expired.
class KeyWatch::Patrol {
 public:
  void add(const KeyDirectory& keys, KeyWatch& watch) {
    keys_ = &keys;
    keep(watch);
    if (!timer_set_) set_timer();
  }

 private:
  using Watches = boost::intrusive::list<KeyWatch, boost::intrusive::constant_time_size<false>>;

  static constexpr Millis interval{250};

  void keep(KeyWatch& watch) {
    watches_.push_back(watch);
    first_expiry_ = std::min(first_expiry_, watch.expires_at_);
  }

  void set_timer() {
    timer_set_ = true;
    Loop::current().run_at(Loop::current().now() + interval, [this] { on_timer(); });
  }

  void on_timer() {
    timer_set_ = false;
    if (watches_.empty()) return;
    set_timer();
    const std::uint64_t version = keys_->version();
    const bool changed = std::exchange(version_seen_, version) != version;
    const Instant now = wall_time();
    if (!changed && now < first_expiry_) return;

    // A review may end other watches, which then leave whichever list they are in.
    Watches due;
    due.swap(watches_);
    first_expiry_ = never;
    while (!due.empty()) {
      KeyWatch& watch = due.front();
      due.pop_front();
      const bool expired = watch.expires_at_ <= now;
      if (expired) watch.expires_at_ = never;
      keep(watch);
      if (changed || expired) watch.review_();
    }
  }

  const KeyDirectory* keys_ = nullptr;
  Watches watches_;
  std::uint64_t version_seen_ = 0;
  Instant first_expiry_ = never;  // No watched key expires earlier.
  bool timer_set_ = false;
};

KeyWatch::KeyWatch(const KeyDirectory& keys, const Key& key, Job review)
    : expires_at_(key.expires_at), review_(std::move(review)) {
  Loop::current().local<Patrol>().add(keys, *this);
}

}  // namespace sluice::auth
