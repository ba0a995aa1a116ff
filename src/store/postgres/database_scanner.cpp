#include "store/postgres/database_scanner.h"

#include <functional>
#include <map>

#include <fmt/format.h>

#include "store/postgres/postgres_log_scanner.h"
#include "store/postgres/reading_transaction.h"
#include "store/postgres/schema.h"

namespace sluice::postgres {
namespace {

// sluice.trim drops a log's tables oldest first, and stops at one that is locked. So one lock keeps all later tables.
// The loop runs in the database, where the gap between reading the row and locking is too short for trims to keep
// winning. If one does, or a table is missing, it moves on to a later table.
constexpr std::string_view lock_oldest_segment = R"(DO $$
DECLARE
  segment bigint := 0;
BEGIN
  LOOP
    SELECT greatest(segment + 1, oldest_segment) INTO segment FROM sluice.logs
    WHERE name = '{0}' AND segment < last_segment;
    EXIT WHEN NOT FOUND;
    BEGIN
      EXECUTE format('LOCK sluice.%I IN ACCESS SHARE MODE', '{0}/' || segment);
      EXIT;
    EXCEPTION WHEN undefined_table THEN NULL;
    END;
  END LOOP;
END $$)";

// The pattern also makes the names safe to put into statements.
constexpr std::string_view select_log_extents = R"(
SELECT name, oldest_segment, last_segment, last_frame, last_hash FROM sluice.logs
WHERE last_frame > 0 AND name ~ '^(catalog|shard-[0-9]+)$')";

class DatabaseScanner final : public StoreScanner {
 public:
  explicit DatabaseScanner(const std::string& url) : transaction_(url) {
    read_level();  // A newer schema may differ in anything else.
    while (!read_extents()) {
    }
    read_level();
  }

  std::vector<std::string> names() override {
    std::vector<std::string> names;
    names.reserve(extents_.size());
    for (const auto& [name, extent] : extents_) names.push_back(name);
    return names;
  }

  std::unique_ptr<LogScanner> scan(const std::string& log) override {
    return std::make_unique<PostgresLogScanner>(transaction_, log, extents_.at(log));
  }

  [[nodiscard]] std::string place_of(const std::string& log) const override { return "the log " + log; }

  FormatLevel format_level() override { return level_; }

 private:
  void read_level() {
    const auto level = read_format_level(std::bind_front(&ReadingTransaction::read, &transaction_));
    if (!level) throw StoreError("no cluster has used this database");
    level_ = *level;
  }

  // One statement sees the ends of all logs at one moment, and the frames before them never change. Its result counts
  // only if every log was locked before it. If not, this locks the others and returns false, at most once for each log.
  bool read_extents() {
    const std::size_t locked = extents_.size();
    const Rows logs = transaction_.read(std::string(select_log_extents));
    for (int row = 0; row < logs.size(); ++row) {
      const std::string name(logs.bytes(row, 0));
      if (!extents_.contains(name)) transaction_.hold(fmt::format(lock_oldest_segment, name));
      extents_[name] = {.oldest_segment = static_cast<SegmentId>(logs.number(row, 1)),
                        .last_segment = static_cast<SegmentId>(logs.number(row, 2)),
                        .last_frame = logs.number(row, 3),
                        .last_hash = logs.number(row, 4)};
    }
    return extents_.size() == locked;
  }

  ReadingTransaction transaction_;
  std::map<std::string, LogExtent> extents_;
  FormatLevel level_ = first_format_level;
};

}  // namespace

std::unique_ptr<StoreScanner> scan_database(const std::string& url) { return std::make_unique<DatabaseScanner>(url); }

}  // namespace sluice::postgres
