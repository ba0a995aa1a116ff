#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "store/postgres/reading_transaction.h"
#include "store/scanner.h"

namespace sluice::postgres {

// What a log's row said at some moment.
struct LogExtent {
  SegmentId oldest_segment = 0;
  SegmentId last_segment = 0;
  std::uint64_t last_frame = 0;
  std::uint64_t last_hash = 0;
};

// Reads the frames of one extent, and no later ones. The transaction must keep the extent's tables from being dropped.
class PostgresLogScanner final : public LogScanner {
 public:
  PostgresLogScanner(ReadingTransaction& transaction, std::string name, const LogExtent& extent);

  void refresh() override {}
  std::optional<Entry> next() override;
  std::vector<std::string> read_bodies(std::span<const BodyPlace> places) override;
  [[nodiscard]] std::uint64_t bytes() const override;

 private:
  bool fetch_frames();
  std::optional<Entry> open_row(int row);

  ReadingTransaction& transaction_;
  const std::string name_;
  const LogExtent extent_;
  std::map<SegmentId, std::uint64_t> unread_;  // The size of each table that is not yet fetched to its end.
  std::uint64_t offset_ = 0;                   // Where the next fetch starts, in the first of those.
  Rows fetched_;
  SegmentId segment_ = 0;  // That of the fetched rows.
  int next_row_ = 0;
};

}  // namespace sluice::postgres
