// Reading the audit trail.

#include <algorithm>

#include <absl/strings/ascii.h>

#include "api/admin/operations.h"
#include "async/await.h"
#include "catalog/audit_trail.h"
#include "model/format_gate.h"
#include "model/topics.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t audit_entries_listed_max = 1000;
constexpr std::size_t audit_page_bytes = 256 << 10;  // A page ends with the entry that exceeds this, as stored.
constexpr std::size_t audit_entries_per_step = 250;

// The queue may be gone, so a grant on its name is needed. The policy of one that has the name now can only deny.
bool may_by_name(const Call& call, auth::Access access, std::string_view queue, const Selector& selector) {
  const std::string_view owner = owner_in_name(queue);
  if (!call.caller.may(access, owner, selector)) return false;
  const QueuePtr namesake = call.broker.catalog().find(owner);
  return !namesake || call.caller.may(access, *namesake, selector);
}

bool may_read_entry(const Call& call, const pb::AuditEntry& entry) {
  if (entry.queue().empty()) return call.caller.is_administrator();
  return may_by_name(call, auth::inspecting, entry.queue(), entry.selector());
}

// A queue's name also selects the hidden queues under it, and the redrives into it.
bool is_about(const pb::AuditEntry& entry, std::string_view queue) {
  const auto is_named = [queue](const std::string& name) {
    return name.starts_with(queue) && (name.size() == queue.size() || name[queue.size()] == ':');
  };
  return queue.empty() || is_named(entry.queue()) || is_named(entry.destination());
}

json::array describe_audited_changes(const pb::AuditEntry& entry) {
  json::array changes;
  for (const pb::AuditEntry::Change& change : entry.changes()) {
    json::object described{{"name", change.name()}};
    if (change.has_before()) described.emplace("from", change.before());
    if (change.has_after()) described.emplace("to", change.after());
    changes.emplace_back(std::move(described));
  }
  return changes;
}

json::object describe_audit_entry(const Call& call, const pb::AuditEntry& entry) {
  const pb::Actor& actor = entry.actor();
  std::string action = absl::AsciiStrToLower(pb::AuditEntry::Action_Name(entry.action()));
  std::ranges::replace(action, '_', '-');
  json::object output{{"at", entry.at()}, {"action", action}, {"api", actor.api()}};
  const auto add = [&](std::string_view name, const std::string& text) {
    if (!text.empty()) output.emplace(name, text);
  };

  // A tenant does not learn of other keys, and only a manager learns where they connect from.
  const bool sees_all = call.caller.is_administrator() || actor.key_id() == call.caller.key_id();
  const bool sees_key = sees_all || may_by_name(call, auth::inspecting, entry.queue(), whole_queue());
  if (sees_key) add("key", actor.key_id());
  if (!sees_key && !actor.key_id().empty()) output.emplace("keyHidden", true);
  if (sees_all || may_by_name(call, auth::configuring, entry.queue(), whole_queue())) add("address", actor.address());

  add("queue", entry.queue());
  add(entry.selector().kind() == Selector::PREFIX ? "prefix" : "channel", to_string(entry.selector()));
  add(entry.queue().empty() ? "managedKey" : has_topic_mark(entry.queue()) ? "endpoint" : "group", entry.subject());
  add("messageId", entry.message_id());
  if (entry.destination().empty() ||
      may_by_name(call, auth::inspecting.on_any_channel(), entry.destination(), whole_queue())) {
    add("destination", entry.destination());
    add("newMessageId", entry.new_message_id());
  }
  if (entry.messages() != 0) output.emplace("messages", entry.messages());
  if (entry.more_messages()) output.emplace("moreMessages", true);
  if (!entry.changes().empty()) output.emplace("changes", describe_audited_changes(entry));
  if (entry.changes_omitted() != 0) output.emplace("changesOmitted", entry.changes_omitted());
  return output;
}

std::uint64_t read_audit_cursor(const Call& call) {
  const std::string_view after = call.text("after");
  const auto number = after.empty() ? UINT64_MAX : parse_number<std::uint64_t>(after);
  if (!number) throw aws::invalid_parameter("after", after, "It must be the `next` of an earlier page.");
  return *number;
}

}  // namespace

Task<json::object> list_audit_entries(const Call& call) {
  const std::string_view queue = call.text("queue");
  if (!queue.empty()) call.caller.require(call.access, owner_in_name(queue));
  const std::uint32_t limit = call.number("limit", 100, audit_entries_listed_max);
  std::uint64_t before = read_audit_cursor(call);
  require_format_level(call.broker.catalog().format_level(), audit_level, "Nothing is being recorded. The audit trail");

  // Another node does not wait for this one to read a deed, and an empty edit brings this one up to date.
  CatalogEditor nothing = [](CatalogEdit&) {};
  co_await call.broker.change_catalog(std::move(nothing));

  json::array entries;
  std::size_t bytes = 0;
  std::uint64_t last_listed = 0;
  bool more = false;
  for (;;) {
    const std::vector<NumberedEntry> step = read_audit_trail(call.broker.catalog(), before, audit_entries_per_step);
    for (const auto& [number, entry] : step) {
      if (!is_about(entry, queue) || !may_read_entry(call, entry)) continue;
      more = entries.size() == limit || bytes > audit_page_bytes;
      if (more) break;
      entries.emplace_back(describe_audit_entry(call, entry));
      bytes += entry.ByteSizeLong();
      last_listed = number;
    }
    if (more || step.size() < audit_entries_per_step) break;
    before = step.back().number;
    co_await sleep_for(Millis{0}, call.request.cancellation);
  }
  json::object output{{"entries", std::move(entries)}};
  if (more) output.emplace("next", std::to_string(last_listed));
  co_return output;
}

}  // namespace sluice::admin
