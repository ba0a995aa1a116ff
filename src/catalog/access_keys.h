#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "schema/stored/catalog.pb.h"

namespace sluice {

constexpr std::size_t access_keys_max = 100'000;

using AccessKeyPtr = std::shared_ptr<const pb::AccessKey>;

inline Instant expiry_of(const pb::AccessKey& key) {
  return key.expires_at() == 0 ? never : from_millis(key.expires_at());
}

// The catalog's access keys, expired ones included, with their indexes. The Catalog locks it.
class AccessKeys {
 public:
  [[nodiscard]] std::size_t size() const { return by_id_.size(); }

  // Null if there is none.
  [[nodiscard]] AccessKeyPtr with_id(std::string_view id) const;
  [[nodiscard]] AccessKeyPtr with_fingerprint(std::string_view fingerprint) const;

  // These two look only at the ids that have the prefix, in order.
  [[nodiscard]] bool any_of(std::string_view prefix, const std::function<bool(const pb::AccessKey&)>& test) const;
  [[nodiscard]] std::vector<AccessKeyPtr> list(std::string_view prefix, std::string_view after,
                                               std::size_t limit) const;

  // Those that expired longest ago come first.
  [[nodiscard]] std::vector<AccessKeyPtr> expired_by(Instant time, std::size_t limit) const;

  // No other key may have its id or fingerprint.
  void add(pb::AccessKey key);

  // Returns the key that it erased, or null.
  AccessKeyPtr erase(std::string_view id);

 private:
  // The views point into the keys.
  std::map<std::string_view, AccessKeyPtr> by_id_;
  std::map<std::string_view, AccessKeyPtr> by_fingerprint_;
  std::set<std::pair<Instant, std::string_view>> by_expiry_;
};

}  // namespace sluice
