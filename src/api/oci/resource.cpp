#include "api/oci/resource.h"

#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace sluice::oci {
namespace {

std::optional<Fields> read_tag_object(const Fields& details, std::string_view name) {
  std::optional<Fields> tags = details.object(name);
  if (tags && json::serialize(tags->members()).size() > tags_bytes_max) {
    throw details.invalid(name, fmt::format("must take at most {} bytes as JSON", tags_bytes_max));
  }
  return tags;
}

}  // namespace

const char* state_name(Lifecycle state) {
  if (state == Lifecycle::deleted) return "DELETED";
  return state == Lifecycle::active ? "ACTIVE" : "INACTIVE";
}

std::string make_etag(std::uint64_t number, std::uint64_t revision) {
  return fmt::format("{:016x}{:016x}", number, revision);
}

http::Response response_with_etag(const json::object& model, std::string etag) {
  http::Response response = json_response(model);
  response.headers.emplace_back("etag", std::move(etag));
  return response;
}

void check_changeable(const Call& call, std::string_view noun, Lifecycle state, std::string_view etag) {
  if (state == Lifecycle::deleted) throw Error(409, "Conflict", fmt::format("The {} is already deleted.", noun));
  const std::optional<std::string_view> expected = call.header("if-match");
  if (expected && expected != "*" && expected != etag && expected != fmt::format("\"{}\"", etag)) {
    throw Error(412, "NoEtagMatch", fmt::format("The if-match header is not the {}'s current etag.", noun));
  }
}

void read_tags(const Fields& details, FreeformTags& freeform, std::string& defined) {
  if (const auto tags = read_tag_object(details, "freeformTags")) {
    freeform.clear();
    for (const auto& [key, value] : tags->text_members()) freeform[std::string(key)] = value;
  }
  if (const auto tags = read_tag_object(details, "definedTags")) {
    for (const auto& space : tags->members()) {
      if (!space.value().is_object()) throw tags->invalid(space.key(), "must be a JSON object");
    }
    defined = json::serialize(tags->members());
  }
}

void describe_tags(const FreeformTags& freeform, const std::string& defined, json::object& model) {
  json::object& tags = model["freeformTags"].emplace_object();
  for (const auto& [key, value] : std::map(freeform.begin(), freeform.end())) tags[key] = value;
  model["definedTags"] = json::parse(defined.empty() ? "{}" : defined);
  model["systemTags"].emplace_object();
}

Listing::Listing(const Call& call)
    : paging_(call),
      state_(call.query_choice("lifecycleState",
                               {"CREATING", "UPDATING", "ACTIVE", "DELETING", "DELETED", "FAILED", "INACTIVE"})),
      display_name_(call.query("displayName")),
      ocid_(call.query("id")),
      by_name_(call.query_choice("sortBy", {"timeCreated", "displayName"}) == "displayName"),
      descending_(call.query_choice("sortOrder", {"ASC", "DESC"}).value_or(by_name_ ? "ASC" : "DESC") == "DESC") {}

void Listing::offer(const Item& item, Describe describe) {
  if (state_ && state_ != state_name(item.state)) return;
  if (display_name_ && display_name_ != item.display_name) return;
  if (ocid_ && !same_resource(*ocid_, item.ocid)) return;
  std::string key = by_name_ ? sort_key(item.display_name, item.number) : sort_key(item.created_at, item.number);
  if (!paging_.after().empty() && (descending_ ? key >= paging_.after() : key <= paging_.after())) return;
  items_.insert_or_assign(std::move(key), std::move(describe));
  // One more than the page shows whether another follows.
  if (items_.size() > paging_.limit() + 1) items_.erase(descending_ ? items_.begin() : std::prev(items_.end()));
}

http::Response Listing::respond() const {
  return paging_.respond(items_, descending_, [](const Describe& describe) { return describe(); });
}

}  // namespace sluice::oci
