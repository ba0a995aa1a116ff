#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "api/sqs/api.h"
#include "catalog/queue.h"

namespace sluice::sqs {

// The part of a list of queues that a request asks for, by MaxResults and NextToken.
class Page {
 public:
  explicit Page(const json::object& input);

  // Fetch up to fetch_limit() queues whose names follow after(), in order.
  [[nodiscard]] const std::string& after() const { return after_; }
  [[nodiscard]] std::size_t fetch_limit() const { return size_ + 1; }

  // Lists under `member` the URLs of the queues that the caller has a grant on, and adds the next page's token.
  [[nodiscard]] json::object output(const Call& call, std::string_view member, std::vector<QueuePtr> queues) const;

 private:
  std::size_t size_;
  bool wants_token_;
  std::string after_;
};

}  // namespace sluice::sqs
