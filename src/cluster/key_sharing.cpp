#include "cluster/key_sharing.h"

#include <fmt/format.h>

#include "async/await.h"
#include "cluster/membership/agreement.h"
#include "model/refusal.h"
#include "telemetry/log.h"

namespace sluice::cluster {

void KeySharing::follow(const ClusterView& view, NodeId self) {
  others_ = admitted_members(view, self);
  if (following_ && !busy_ && (in_doubt_ || usable_beside(master_keys_of_all(others_)) != usable_beside(shared_)))
    spawn(share_in_background());
}

Fingerprints KeySharing::usable_beside(const std::optional<Fingerprints>& others_keys) const {
  Fingerprints usable;
  for (const std::string& key : membership_.profile().master_keys()) {
    if (!others_keys || others_keys->contains(key)) usable.insert(key);
  }
  return usable;
}

Task<std::size_t> KeySharing::adopt(MasterKeys masters) {
  const AsyncMutex::Guard alone = co_await changing_.lock();
  pb::NodeProfile profile = membership_.profile();
  const Fingerprints fingerprints = masters.fingerprints();
  profile.mutable_master_keys()->Assign(fingerprints.begin(), fingerprints.end());
  // The first keys were compared as the node joined.
  if (const auto disagreement = find_disagreement(profile, others_); disagreement && following_)
    throw std::runtime_error("this node would not suit the cluster: " + *disagreement);
  co_await share();
  std::size_t wrapped = 0;
  co_await run_task_on(worker_, keep_result(keyring_.adopt(std::move(masters)), wrapped));
  membership_.change_profile(std::move(profile));
  following_ = true;
  warn_if_not_encrypting();
  co_return wrapped;
}

Task<> KeySharing::stop() {
  following_ = false;
  std::function<bool()> idle = [this] { return !busy_; };
  co_await wait_until(idle);
}

Task<> KeySharing::share() {
  std::optional<Fingerprints> wanted = master_keys_of_all(others_);
  if (wanted == shared_ && !in_doubt_) co_return;
  in_doubt_ = true;
  const bool encrypted = keyring_.enabled();
  std::size_t wrapped = 0;
  co_await run_task_on(worker_, keep_result(keyring_.share_with(wanted), wrapped));
  shared_ = std::move(wanted);
  in_doubt_ = false;
  if (wrapped != 0) log_info(fmt::format("Queue keys moved to a master key that every node has: {}", wrapped));
  if (!encrypted && keyring_.enabled()) log_info("Every node has a master key now, so encryption is on");
}

Task<> KeySharing::share_in_background() {
  busy_ = true;
  try {
    const AsyncMutex::Guard alone = co_await changing_.lock();
    const bool encrypted = keyring_.enabled();
    co_await share();
    if (encrypted) warn_if_not_encrypting();
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the next view tries again.
  } catch (const std::runtime_error& error) {
    shared_ = master_keys_of_all(others_);  // A node that can open every queue's key will rewrap them.
    in_doubt_ = false;
    log_error(fmt::format("This node cannot move the queue keys to a shared master key: {}", error.what()));
  }
  busy_ = false;
}

void KeySharing::warn_if_not_encrypting() const {
  if (keyring_.enabled() || membership_.profile().master_keys().empty()) return;
  log_warning("Messages are stored unencrypted until every node has one of this node's master keys");
}

}  // namespace sluice::cluster
