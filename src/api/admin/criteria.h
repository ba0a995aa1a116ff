#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/admin/call.h"

namespace sluice::admin {

// What a search looks for. A message must meet all that is given.
class Criteria {
 public:
  // These throw Error. The first reads the query's id, contains and attribute.NAME.
  explicit Criteria(const Call& call);
  explicit Criteria(std::string_view id) { set_id(id); }

  [[nodiscard]] bool empty() const { return !by_id() && text_.empty() && attributes_.empty(); }
  [[nodiscard]] bool by_id() const { return oci_id_ != 0 || !sqs_id_.empty(); }
  [[nodiscard]] bool met_by(const Catalog& catalog, const Delivery& message) const;

 private:
  void set_id(std::string_view id);

  MessageId oci_id_ = 0;
  std::string sqs_id_;
  std::string text_;
  std::vector<std::pair<std::string, std::string>> attributes_;
};

}  // namespace sluice::admin
