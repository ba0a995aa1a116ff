#include "catalog/audience.h"

#include "model/notification.h"
#include "model/topic_options.h"

namespace sluice {

Audience::Audience(std::vector<QueuePtr> subscriptions) : subscriptions_(std::move(subscriptions)) {
  std::vector<FilterIndex::Entry> on_attributes;
  std::array<std::vector<FilterIndex::Entry>, pb::Subscription::Protocol_ARRAYSIZE> on_body;
  for (std::uint32_t at = 0; at < subscriptions_.size(); ++at) {
    const pb::Subscription& subscription = subscriptions_[at]->definition().subscription();
    const std::optional<FilterPolicy>& filter = subscriptions_[at]->options().filter;
    if (subscription.state() != pb::Subscription::CONFIRMED) continue;
    if (!filter) {
      unfiltered_.push_back(at);
    } else {
      const bool reads_body = filter->scope() == FilterPolicy::Scope::body;
      (reads_body ? on_body.at(subscription.protocol()) : on_attributes).push_back({&*filter, at});
    }
  }
  by_attributes_ = FilterIndex(std::move(on_attributes));
  for (std::size_t at = 0; at < on_body.size(); ++at) by_body_[at] = FilterIndex(std::move(on_body[at]));
}

std::vector<const Queue*> Audience::takers_of(const pb::Body& body) const {
  std::vector<std::uint32_t> matches = unfiltered_;
  if (!by_attributes_.empty()) {
    if (const auto attributes = filtered_attributes(body)) by_attributes_.find_matches(*attributes, matches);
  }
  const std::string* parsed = nullptr;
  std::optional<boost::json::object> document;
  for (std::size_t protocol = 0; protocol < by_body_.size(); ++protocol) {
    if (by_body_[protocol].empty()) continue;
    const std::string& text = text_for(body, static_cast<Protocol>(protocol));
    if (std::exchange(parsed, &text) != &text) document = filtered_body(text);
    if (document) by_body_[protocol].find_matches(*document, matches);
  }
  std::vector<const Queue*> takers;
  takers.reserve(matches.size());
  for (const std::uint32_t at : matches) takers.push_back(subscriptions_[at].get());
  return takers;
}

}  // namespace sluice
