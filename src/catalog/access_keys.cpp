#include "catalog/access_keys.h"

namespace sluice {

AccessKeyPtr AccessKeys::with_id(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

AccessKeyPtr AccessKeys::with_fingerprint(std::string_view fingerprint) const {
  const auto found = by_fingerprint_.find(fingerprint);
  return found == by_fingerprint_.end() ? nullptr : found->second;
}

bool AccessKeys::any_of(std::string_view prefix, const std::function<bool(const pb::AccessKey&)>& test) const {
  for (auto entry = by_id_.lower_bound(prefix); entry != by_id_.end() && entry->first.starts_with(prefix); ++entry) {
    if (test(*entry->second)) return true;
  }
  return false;
}

std::vector<AccessKeyPtr> AccessKeys::list(std::string_view prefix, std::string_view after, std::size_t limit) const {
  std::vector<AccessKeyPtr> keys;
  for (auto entry = after < prefix ? by_id_.lower_bound(prefix) : by_id_.upper_bound(after);
       entry != by_id_.end() && entry->first.starts_with(prefix) && keys.size() < limit; ++entry) {
    keys.push_back(entry->second);
  }
  return keys;
}

std::vector<AccessKeyPtr> AccessKeys::expired_by(Instant time, std::size_t limit) const {
  std::vector<AccessKeyPtr> expired;
  for (const auto& [expiry, id] : by_expiry_) {
    if (expiry > time || expired.size() == limit) break;
    expired.push_back(by_id_.at(id));
  }
  return expired;
}

void AccessKeys::add(pb::AccessKey key) {
  const auto added = std::make_shared<const pb::AccessKey>(std::move(key));
  by_id_.emplace(added->id(), added);
  if (!added->oci_fingerprint().empty()) by_fingerprint_.emplace(added->oci_fingerprint(), added);
  if (added->expires_at() != 0) by_expiry_.emplace(expiry_of(*added), added->id());
}

AccessKeyPtr AccessKeys::erase(std::string_view id) {
  AccessKeyPtr key = with_id(id);
  if (!key) return nullptr;
  by_id_.erase(key->id());
  by_fingerprint_.erase(key->oci_fingerprint());
  by_expiry_.erase({expiry_of(*key), key->id()});
  return key;
}

}  // namespace sluice
