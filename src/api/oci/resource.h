#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <google/protobuf/map.h>

#include "api/oci/call.h"
#include "api/oci/paging.h"

// What queues and consumer groups have in common: states, etags, tags and list calls.

namespace sluice::oci {

enum class Lifecycle { active, inactive, deleted };

const char* state_name(Lifecycle state);

std::string make_etag(std::uint64_t number, std::uint64_t revision);
http::Response response_with_etag(const json::object& model, std::string etag);

// Throws unless the resource can still be changed, and any if-match header holds its etag.
void check_changeable(const Call& call, std::string_view noun, Lifecycle state, std::string_view etag);

using FreeformTags = google::protobuf::Map<std::string, std::string>;

// Replaces the freeform tags and the defined tags, each only if `details` has them. Defined tags are stored as JSON.
void read_tags(const Fields& details, FreeformTags& freeform, std::string& defined);
void describe_tags(const FreeformTags& freeform, const std::string& defined, json::object& model);

// Filters, sorts and pages as a list call's parameters ask.
class Listing {
 public:
  struct Item {
    std::uint64_t number;
    std::string_view ocid;
    std::string_view display_name;
    Instant created_at;
    Lifecycle state;
  };
  using Describe = std::function<json::object()>;

  explicit Listing(const Call& call);

  // `describe` is called later, and only if the item is on the page.
  void offer(const Item& item, Describe describe);

  [[nodiscard]] http::Response respond() const;

 private:
  Paging paging_;
  std::optional<std::string_view> state_;
  std::optional<std::string_view> display_name_;
  std::optional<std::string_view> ocid_;
  bool by_name_;
  bool descending_;
  std::map<std::string, Describe> items_;
};

}  // namespace sluice::oci
