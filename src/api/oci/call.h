#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "broker/broker.h"
#include "http/message.h"
#include "oci/address.h"
#include "oci/api.h"
#include "oci/fields.h"
#include "oci/ids.h"
#include "oci/limits.h"

namespace sluice::oci {

// One request, decoded, and what an operation needs to answer it.
class Call {
 public:
  Call(Broker& broker, const Options& options, http::Request& request,
       const std::vector<std::string_view>& path_arguments, auth::Caller caller, auth::Access access);

  [[nodiscard]] Broker& broker() const { return broker_; }
  [[nodiscard]] const Ids& ids() const { return ids_; }
  [[nodiscard]] Cancellation& cancellation() const { return request_.cancellation; }
  [[nodiscard]] std::string endpoint() const;

  [[nodiscard]] const auth::Caller& caller() const { return caller_; }

  // Every operation passes each queue that it touches through one of these, which ask for the route's access. A name is
  // for a queue that is yet to be made, or is gone.
  void require(const Queue& queue) const { caller_.require(access_, queue); }
  void require(std::string_view queue_name) const { caller_.require(access_, queue_name); }
  [[nodiscard]] bool may_list(std::string_view queue_name) const { return caller_.may(access_, queue_name); }

  // What the route's stars matched, from 0.
  [[nodiscard]] const std::string& path_argument(std::size_t index) const { return path_arguments_.at(index); }

  // An empty value counts as absent.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> query(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint32_t> query_number(std::string_view name, Range range) const;
  [[nodiscard]] std::optional<std::string_view> query_choice(std::string_view name,
                                                             const std::vector<std::string_view>& choices) const;

  // Parses it, so call this once.
  [[nodiscard]] Fields body();

  // The number in the path's first argument, which may name nothing.
  [[nodiscard]] std::uint64_t resource_number(Resource resource) const;

  // What a data-plane call names, and the queue that holds those messages. These check the caller's access.
  [[nodiscard]] Address address() const;
  [[nodiscard]] QueuePtr queue() const;

 private:
  Broker& broker_;
  const Options& options_;
  http::Request& request_;
  auth::Caller caller_;
  auth::Access access_;
  Ids ids_;
  std::vector<std::string> path_arguments_;
  std::map<std::string, std::string, std::less<>> query_;
  json::value body_;
};

http::Response json_response(const json::object& body, int status = 200);

}  // namespace sluice::oci
