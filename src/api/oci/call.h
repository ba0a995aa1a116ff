#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "api/common/call.h"
#include "api/common/queues.h"
#include "api/oci/address.h"
#include "api/oci/fields.h"
#include "api/oci/ids.h"
#include "api/oci/limits.h"

namespace sluice::oci {

// One request, decoded, and what an operation needs to answer it.
class Call {
 public:
  Call(const api::Call& call, std::vector<std::string> path_arguments);

  [[nodiscard]] const api::Call& common() const { return call_; }
  [[nodiscard]] Broker& broker() const { return call_.broker; }
  [[nodiscard]] const Ids& ids() const { return ids_; }
  [[nodiscard]] http::Request& request() const { return call_.request; }
  [[nodiscard]] Cancellation& cancellation() const { return call_.request.cancellation; }
  [[nodiscard]] std::string endpoint() const { return call_.endpoint(); }

  [[nodiscard]] const auth::Caller& caller() const { return call_.caller; }

  // Every operation must call one of these for each queue that it touches, to check the route's access. The overloads
  // that take a name are for queues that do not exist yet, or were deleted.
  ChannelSet require(const Queue& queue, const Selector& selector = whole_queue()) const {
    return call_.caller.require(call_.access, queue, selector);
  }
  void require(std::string_view queue_name) const { call_.caller.require(call_.access, queue_name); }
  [[nodiscard]] bool may_list(std::string_view queue_name) const { return call_.caller.may(call_.access, queue_name); }

  // The path segment that matched the route's nth *, from 0.
  [[nodiscard]] const std::string& path_argument(std::size_t index) const { return path_arguments_.at(index); }

  // An empty value counts as absent.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> query(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint32_t> query_number(std::string_view name, Range range) const;
  [[nodiscard]] std::optional<std::string_view> query_choice(std::string_view name,
                                                             const std::vector<std::string_view>& choices) const;

  // Parses the body, so call it only once.
  [[nodiscard]] Fields body();

  // The number in the OCID that is the first path argument, or 0 if that is invalid. The resource may not exist.
  [[nodiscard]] std::uint64_t resource_number(Resource resource) const;

  // The address in a data-plane call, and the queue that holds its messages. Both check the caller's access.
  [[nodiscard]] Address address(const Selector& selector) const;
  [[nodiscard]] api::PermittedQueue source(const Selector& selector = whole_queue()) const;

 private:
  [[nodiscard]] Address unchecked_address() const;

  const api::Call& call_;
  Ids ids_;
  std::vector<std::string> path_arguments_;
  std::map<std::string, std::string, std::less<>> query_;
  json::value body_;
};

http::Response json_response(const json::object& body, int status = 200);

}  // namespace sluice::oci
