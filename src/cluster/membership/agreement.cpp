#include "cluster/membership/agreement.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/check.h"

namespace sluice::cluster {
namespace {

pb::NodeProfile profile_of(const Member& member) {
  pb::NodeProfile profile;
  require(profile.ParseFromString(member.profile));
  return profile;
}

Fingerprints master_keys_in(const pb::NodeProfile& profile) {
  return {profile.master_keys().begin(), profile.master_keys().end()};
}

void keep_only(Fingerprints& keys, const Fingerprints& kept) {
  std::erase_if(keys, [&](const std::string& key) { return !kept.contains(key); });
}

}  // namespace

std::vector<Member> admitted_members(const ClusterView& view, NodeId self) {
  std::vector<Member> members = view.members;
  std::erase_if(members, [self](const Member& member) { return member.id == self || member.profile.empty(); });
  return members;
}

// Nodes with and without keys may mix while encryption is being turned on, as nothing is encrypted until all have one.
std::optional<std::string> find_disagreement(const pb::NodeProfile& profile, const std::vector<Member>& members) {
  Fingerprints shared = master_keys_in(profile);
  bool all_have_keys = true;
  for (const Member& member : members) {
    const pb::NodeProfile theirs = profile_of(member);
    if (theirs.account() != profile.account())
      return fmt::format("its --account is {}, and node {} has {}", profile.account(), member.address,
                         theirs.account());
    if (theirs.region() != profile.region())
      return fmt::format("its --region is {}, and node {} has {}", profile.region(), member.address, theirs.region());
    all_have_keys &= !theirs.master_keys().empty();
    if (theirs.master_keys().empty() || profile.master_keys().empty()) continue;
    keep_only(shared, master_keys_in(theirs));
    if (shared.empty()) {
      return fmt::format(
          "its master key file has no key that node {} and the others have too. To rotate, keep the old key in the "
          "file below the new one",
          member.address);
    }
  }
  if (members.empty() || !all_have_keys || !profile.master_keys().empty()) return std::nullopt;
  return fmt::format("it needs --master-key-file, as node {} encrypts messages", members.front().address);
}

std::optional<Fingerprints> master_keys_of_all(const std::vector<Member>& members) {
  if (members.empty()) return std::nullopt;
  Fingerprints shared = master_keys_in(profile_of(members.front()));
  for (const Member& member : members) keep_only(shared, master_keys_in(profile_of(member)));
  return shared;
}

}  // namespace sluice::cluster
