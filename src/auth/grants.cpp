#include "auth/grants.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

namespace sluice::auth {
namespace {

constexpr auto grant_kinds = std::to_array<GrantKind>({
    {"send", Permission::send, "Let it send to these"},
    {"receive", Permission::receive, "Let it receive and delete from these"},
    {"manage", Permission::manage, "Let it do anything with these"},
});

bool covers(const Selector& queues, std::string_view name) {
  return queues.kind() == Selector::EXACT ? name == queues.text() : name.starts_with(queues.text());
}

}  // namespace

std::span<const GrantKind> all_grant_kinds() { return grant_kinds; }

const GrantKind* find_grant_kind(std::string_view name) {
  const auto* found = std::ranges::find(grant_kinds, name, &GrantKind::name);
  return found == grant_kinds.end() ? nullptr : found;
}

std::string check_grant(const std::string& text) {
  const auto fits_a_name = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  const bool valid = !text.empty() && std::ranges::all_of(absl::StripSuffix(text, "*"), fits_a_name);
  return valid ? "" : "give a queue's name, a prefix followed by *, or * alone; channels follow their queue";
}

void Grants::add(Permission permission, std::string_view text) {
  grants_.push_back({permission, parse_selector(text)});
}

std::vector<std::string> Grants::texts(Permission permission) const {
  std::vector<std::string> found;
  for (const Grant& grant : grants_) {
    if (grant.permission == permission) found.push_back(to_string(grant.queues));
  }
  return found;
}

bool Grants::allow(Permission permission, std::string_view queue_name) const {
  return std::ranges::any_of(grants_, [&](const Grant& grant) {
    const bool includes =
        permission == Permission::inspect || grant.permission == permission || grant.permission == Permission::manage;
    return includes && covers(grant.queues, queue_name);
  });
}

bool Grants::manage_everything() const { return allow(Permission::manage, ""); }

}  // namespace sluice::auth
