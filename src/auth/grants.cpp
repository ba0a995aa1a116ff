#include "auth/grants.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "model/characters.h"
#include "model/names.h"
#include "model/topics.h"

namespace sluice::auth {
namespace {

constexpr auto grant_kinds = std::to_array<GrantKind>({
    {"send", Permission::send, "Let it send to these"},
    {"receive", Permission::receive, "Let it receive and delete from these"},
    {"manage", Permission::manage, "Let it do anything with these"},
    {"view", Permission::inspect, "Let it read the settings, counts and metrics of these, but no message"},
});

// Each call with a receipt carries its key's channels to the shard.
constexpr std::size_t channel_grants_max = 100;

struct GrantParts {
  std::string queues;
  std::optional<std::string_view> channels;
};

// Channels of q.fifo may be written q~channel.fifo, as in their URL, or q.fifo~channel.
GrantParts split_grant(std::string_view text) {
  const std::size_t mark = text.find(channel_mark);
  if (mark == std::string_view::npos) return {std::string(text)};
  GrantParts parts{std::string(text.substr(0, mark)), text.substr(mark + 1)};
  if (is_fifo_name(*parts.channels) && !parts.queues.empty() && !is_fifo_name(parts.queues)) {
    parts.channels->remove_suffix(fifo_suffix.size());
    parts.queues += fifo_suffix;
  }
  return parts;
}

}  // namespace

std::span<const GrantKind> all_grant_kinds() { return grant_kinds; }

const GrantKind* find_grant_kind(std::string_view name) {
  const auto* found = std::ranges::find(grant_kinds, name, &GrantKind::name);
  return found == grant_kinds.end() ? nullptr : found;
}

std::string check_grant(const std::string& text) {
  const auto [queues, channels] = split_grant(text);
  if (channels && queues.ends_with("*.fifo")) return "after a prefix of queues, give the channels without .fifo";
  const auto fits_a_name = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  const std::string name = queues.substr(has_topic_mark(queues) ? 1 : 0);
  if (name.empty() || !std::ranges::all_of(absl::StripSuffix(name, "*"), fits_a_name)) {
    return "give a queue's name, a prefix followed by *, or * alone, and then perhaps ~ and channels, as in "
           "orders~acme/*. Put @ before a topic's name or prefix";
  }
  if (!channels || channels == "*") return "";
  const Selector selector = parse_selector(*channels);
  if (!is_channel_id(selector.text())) {
    return "after the ~ give a channel's id of 1 to 256 bytes of UTF-8 with no control character, a prefix followed by "
           "*, or * alone";
  }
  // Elsewhere such a star is literal. Here it is far more likely to be meant as a wildcard.
  return selector.text().find('*') == std::string::npos ? "" : "after the ~, a * may come only at the end";
}

bool Grants::Grant::gives(Permission wanted, std::string_view queue_name) const {
  if (has_topic_mark(queue_name)) {
    if (!has_topic_mark(queues.text()) && !on_whole_queues()) return false;
    queue_name = queue_name.substr(0, queue_name.find(':'));  // A subscription goes with its topic.
  }
  const bool includes = wanted == Permission::inspect || permission == wanted || permission == Permission::manage;
  return includes &&
         (queues.kind() == Selector::EXACT ? queue_name == queues.text() : queue_name.starts_with(queues.text()));
}

void Grants::add(Permission permission, std::string_view text) {
  const auto [queues, channels] = split_grant(text);
  if (channels && channel_grants_ == channel_grants_max) {
    throw std::invalid_argument(fmt::format("a key may have at most {} grants on channels", channel_grants_max));
  }
  grants_.push_back({permission, parse_selector(queues), parse_selector(channels.value_or("")), std::string(text)});
  if (channels) ++channel_grants_;
}

std::vector<std::string> Grants::texts(Permission permission) const {
  std::vector<std::string> found;
  for (const Grant& grant : grants_) {
    if (grant.permission == permission) found.push_back(grant.text);
  }
  return found;
}

bool Grants::allow(Permission permission, std::string_view queue_name) const {
  return std::ranges::any_of(
      grants_, [&](const Grant& grant) { return grant.on_whole_queues() && grant.gives(permission, queue_name); });
}

std::vector<Selector> Grants::channels(Permission permission, std::string_view queue_name) const {
  std::vector<Selector> found;
  for (const Grant& grant : grants_) {
    if (!grant.on_whole_queues() && grant.gives(permission, queue_name)) found.push_back(grant.channels);
  }
  return found;
}

bool Grants::manage_everything() const { return allow(Permission::manage, ""); }

std::vector<Selector> Grants::managed_queues() const {
  std::vector<Selector> found;
  for (const Grant& grant : grants_) {
    if (grant.permission == Permission::manage && grant.on_whole_queues()) found.push_back(grant.queues);
  }
  return found;
}

}  // namespace sluice::auth
