#pragma once

#include <optional>

#include "catalog/keyring.h"
#include "cluster/membership/membership.h"

namespace sluice::cluster {

// Keeps the keyring to the master keys that every member has, so that no node stores what another cannot read. Calls
// are made on the membership's loop.
class KeySharing {
 public:
  // The keyring's work runs on `worker`, since rewrapping many keys would hold up the heartbeats.
  KeySharing(Keyring& keyring, Membership& membership, Loop& worker)
      : keyring_(keyring), membership_(membership), worker_(worker) {}

  // Call it with each view.
  void follow(const ClusterView& view, NodeId self);

  // As Keyring::adopt. It also throws std::runtime_error if the keys do not suit the other members.
  Task<std::size_t> adopt(MasterKeys masters);

  Task<> stop();

 private:
  [[nodiscard]] Fingerprints usable_beside(const std::optional<Fingerprints>& others_keys) const;
  Task<> share();
  Task<> share_in_background();
  void warn_if_not_encrypting() const;

  Keyring& keyring_;
  Membership& membership_;
  Loop& worker_;
  std::vector<Member> others_;
  std::optional<Fingerprints> shared_;  // What the keyring was last told.
  bool in_doubt_ = false;               // A later attempt failed, and may have taken effect all the same.
  AsyncMutex changing_;
  bool following_ = false;
  bool busy_ = false;
};

}  // namespace sluice::cluster
