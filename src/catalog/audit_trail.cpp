#include "catalog/audit_trail.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <boost/endian/conversion.hpp>

#include "base/check.h"
#include "catalog/audit_changes.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

constexpr std::string_view audit_key_prefix = "audit/";
constexpr std::string_view audit_totals_key = "audit-totals";

// Inverted, so that the catalog's order is newest first.
std::string audit_key(std::uint64_t number) {
  std::string key(audit_key_prefix);
  key.resize(key.size() + sizeof number);
  boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(&key[audit_key_prefix.size()]), ~number);
  return key;
}

std::uint64_t number_in_audit_key(const std::string& key) {
  require(key.size() == audit_key_prefix.size() + sizeof(std::uint64_t));
  return ~boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(&key[audit_key_prefix.size()]));
}

pb::AuditEntry parse_audit_entry(const pb::Record& record) {
  pb::AuditEntry entry;
  require(entry.ParseFromString(record.value()));
  return entry;
}

pb::AuditTotals read_audit_totals(const Catalog& catalog) {
  pb::AuditTotals totals;
  require(totals.ParseFromString(catalog.record(audit_totals_key, {}).value_or("")));
  return totals;
}

// Chooses the entries that make way. Each is the oldest of whoever holds the most, so a flood only displaces itself:
// first the key and kind of action that hold the most, and then the queue that holds the most of those.
class AuditEviction {
 public:
  // Newest first.
  void add(const pb::Record& record) {
    const pb::AuditEntry entry = parse_audit_entry(record);
    const auto memory = static_cast<std::uint64_t>(footprint_of(record).memory);
    Lane& lane = lanes_[{entry.actor().key_id(), entry.action(), entry.selector().kind() != Selector::ANY}];
    Pile& pile = lane.by_queue[entry.queue()];
    pile.entries.push_back({number_in_audit_key(record.key()), memory});
    lane.memory += memory;
    memory_ += memory;
    ++entries_;
  }

  // Returns the numbers of the entries that must go.
  std::vector<std::uint64_t> cut_to(std::uint64_t entries_max, std::uint64_t memory_max) {
    std::multimap<std::uint64_t, Lane*> ranked;
    for (auto& [name, lane] : lanes_) {
      for (auto& [queue, pile] : lane.by_queue) lane.ranked.emplace(pile.rank(), &pile);
      ranked.emplace(lane.memory, &lane);
    }
    std::vector<std::uint64_t> evicted;
    while (entries_ > entries_max || memory_ > memory_max) {
      Lane& lane = *ranked.extract(std::prev(ranked.end())).mapped();
      Pile& pile = *lane.ranked.extract(std::prev(lane.ranked.end())).mapped();
      const Held oldest = pile.entries.back();
      pile.entries.pop_back();
      lane.memory -= oldest.memory;
      memory_ -= oldest.memory;
      --entries_;
      evicted.push_back(oldest.number);
      if (!pile.entries.empty()) lane.ranked.emplace(pile.rank(), &pile);
      if (!lane.ranked.empty()) ranked.emplace(lane.memory, &lane);
    }
    return evicted;
  }

  [[nodiscard]] std::uint64_t entries() const { return entries_; }
  [[nodiscard]] std::uint64_t memory() const { return memory_; }

 private:
  struct Held {
    std::uint64_t number;
    std::uint64_t memory;
  };

  // By count and then by age, since a few bytes more must not make a new entry go before an old one.
  using Rank = std::pair<std::size_t, std::uint64_t>;

  struct Pile {
    std::vector<Held> entries;

    [[nodiscard]] Rank rank() const { return {entries.size(), ~entries.back().number}; }
  };

  struct Lane {
    std::map<std::string, Pile> by_queue;
    std::map<Rank, Pile*> ranked;
    std::uint64_t memory = 0;
  };

  std::map<std::tuple<std::string, int, bool>, Lane> lanes_;
  std::uint64_t entries_ = 0;
  std::uint64_t memory_ = 0;
};

// Frees a sixteenth more than it must, so that the whole trail is seldom read. `added` is oldest first.
void make_room_in_trail(CatalogEdit& edit, std::vector<pb::Record>& added, pb::AuditTotals& totals,
                        std::uint64_t memory_max) {
  AuditEviction eviction;
  for (auto record = added.rbegin(); record != added.rend(); ++record) eviction.add(*record);
  for (const pb::Record& record : edit.catalog().records(audit_key_prefix, {})) eviction.add(record);
  std::set<std::string> evicted;
  for (const std::uint64_t number : eviction.cut_to(audit_entries_max / 16 * 15, memory_max / 16 * 15)) {
    evicted.insert(audit_key(number));
  }
  std::erase_if(added, [&](const pb::Record& record) { return evicted.erase(record.key()) != 0; });
  for (const std::string& key : evicted) edit.erase_record(key);
  totals.set_entries(eviction.entries());
  totals.set_memory(eviction.memory());
}

}  // namespace

std::uint64_t audit_memory_max(const MemoryAccount& catalog_share) {
  return std::min<std::uint64_t>(catalog_share.limit() / 16, 16 << 20);
}

std::uint64_t audit_memory_unused(const Catalog& catalog, const MemoryAccount& catalog_share) {
  const std::uint64_t most = audit_memory_max(catalog_share);
  return most - std::min(most, read_audit_totals(catalog).memory());
}

void extend_audit_trail(CatalogEdit& edit, std::uint64_t memory_max) {
  if (edit.catalog().format_level() < audit_level) return;
  std::vector<pb::AuditEntry> entries = describe_steps(edit);
  entries.insert(entries.end(), edit.deeds().begin(), edit.deeds().end());
  if (entries.empty()) return;

  pb::AuditTotals totals = read_audit_totals(edit.catalog());
  std::vector<pb::Record> added;
  for (pb::AuditEntry& entry : entries) {
    entry.set_at(to_millis(edit.now()));
    // Numbers follow the clock, so that a page's cursor does not tell a tenant how much others have done.
    totals.set_last_number(std::max<std::uint64_t>(totals.last_number() + 1, entry.at() * 1000));
    pb::Record& record = added.emplace_back();
    record.set_key(audit_key(totals.last_number()));
    record.set_value(serialize(entry));
    totals.set_entries(totals.entries() + 1);
    totals.set_memory(totals.memory() + footprint_of(record).memory);
  }
  if (totals.entries() > audit_entries_max || totals.memory() > memory_max) {
    make_room_in_trail(edit, added, totals, memory_max);
  }
  for (const pb::Record& record : added) edit.put_record(record.key(), record.value());
  edit.put_record(std::string(audit_totals_key), serialize(totals));
}

std::vector<NumberedEntry> read_audit_trail(const Catalog& catalog, std::uint64_t before, std::size_t limit) {
  std::vector<NumberedEntry> entries;
  for (const pb::Record& record : catalog.records(audit_key_prefix, {}, audit_key(before), limit)) {
    entries.push_back({number_in_audit_key(record.key()), parse_audit_entry(record)});
  }
  return entries;
}

}  // namespace sluice
