// A subscription's filter policy or delivery policy, then the message that the filter is tried on.

#include "base/check.h"
#include "model/delivery_policy.h"
#include "model/filter_index.h"
#include "model/invalid_input.h"
#include "pieces.h"
#include "target.h"

using namespace sluice;

namespace {

void try_filter_policy(const std::string& text, FilterPolicy::Scope scope, const std::string& message) {
  const FilterPolicy policy(text, scope);
  pb::Body body;
  for (const char* type : {"String", "String.Array", "Number"}) {
    pb::Attribute& attribute = *body.add_attributes();
    attribute.set_name(type);
    attribute.set_type(type);
    attribute.set_value(message);
  }
  const auto document = scope == FilterPolicy::Scope::body ? filtered_body(message) : filtered_attributes(body);
  if (!document) return;
  std::vector<std::uint32_t> found;
  FilterIndex({{&policy, 0}}).find_matches(*document, found);
  require(found.size() == (policy.matches(*document) ? 1 : 0));
}

// What reads back is stored, and so must parse again.
void try_delivery_policy(const std::string& text, DeliveryPolicy::Owner owner) {
  const std::string effective = DeliveryPolicy::parse(text, owner).effective_text(owner);
  try {
    require(DeliveryPolicy::parse(DeliveryPolicy::normalize(text, owner), owner).effective_text(owner) == effective);
  } catch (const InvalidInput&) {
    require(false);
  }
}

void fuzz_topic_policies(std::string_view input) {
  const std::vector<std::string> pieces = split_pieces(input);
  const auto refusing = [](auto attempt) {
    try {
      attempt();
    } catch (const InvalidInput& invalid) {
      require(*invalid.what() != '\0');
    }
  };
  for (const auto scope : {FilterPolicy::Scope::attributes, FilterPolicy::Scope::body})
    refusing([&] { try_filter_policy(pieces.front(), scope, pieces.back()); });
  for (const auto owner : {DeliveryPolicy::Owner::topic, DeliveryPolicy::Owner::subscription})
    refusing([&] { try_delivery_policy(pieces.front(), owner); });
}

const FuzzTarget topic_policies_target("topic_policies", fuzz_topic_policies);

}  // namespace
