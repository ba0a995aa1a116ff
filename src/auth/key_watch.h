#pragma once

#include <boost/intrusive/list_hook.hpp>

#include "async/loop.h"
#include "auth/key_directory.h"

namespace sluice::auth {

// For what outlasts its authentication, such as a parked poll. While it lives, `review` is called within a quarter of
// a second of any change to the keys, and of this key's expiry. Make it in the turn of the loop that found the key.
// It belongs to that loop, and takes no lock and no allocation.
class KeyWatch : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
 public:
  // `review` must neither throw nor destroy the watch.
  KeyWatch(const KeyDirectory& keys, const Key& key, Job review);
  KeyWatch(const KeyWatch&) = delete;
  KeyWatch& operator=(const KeyWatch&) = delete;

 private:
  class Patrol;

  Instant expires_at_;
  Job review_;
};

}  // namespace sluice::auth
