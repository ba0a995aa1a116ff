#include "store/postgres/postgres_log_scanner.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "store/postgres/segment_tables.h"

namespace sluice::postgres {
namespace {

// One statement reads the facts of the frames that start within this many bytes of a segment.
constexpr std::uint64_t scanned_bytes_per_fetch = 4 << 20;

// A missing table has no row.
constexpr std::string_view select_table_sizes = R"(
SELECT segment, pg_table_size(found)
FROM generate_series($2, $3) AS segment, to_regclass(format('sluice.%I', $1 || '/' || segment)) AS found
WHERE found IS NOT NULL)";

constexpr std::string_view select_scanned_frames = R"(
SELECT start, salt, header, facts, start = (SELECT max(start) FROM {0}) AS ends_table FROM {0}
WHERE start >= $1 AND start < (SELECT min(start) FROM {0} WHERE start >= $1) + $2 ORDER BY start)";

}  // namespace

PostgresLogScanner::PostgresLogScanner(ReadingTransaction& transaction, std::string name, const LogExtent& extent)
    : transaction_(transaction), name_(std::move(name)), extent_(extent) {
  const Rows sizes =
      transaction_.read(std::string(select_table_sizes), {name_, extent_.oldest_segment, extent_.last_segment});
  for (int row = 0; row < sizes.size(); ++row) {
    unread_[static_cast<SegmentId>(sizes.number(row, 0))] = sizes.number(row, 1);
  }
  if (extent_.oldest_segment > 1) next_frame_ = 0;  // Not known until the first frame is read.
}

std::optional<LogScanner::Entry> PostgresLogScanner::next() {
  while (next_frame_ <= extent_.last_frame) {
    if (next_row_ < fetched_.size() || fetch_frames()) {
      if (std::optional<Entry> entry = open_row(next_row_++)) return entry;
    } else {
      next_frame_ = std::max<std::uint64_t>(next_frame_, 1);
      skip_to(extent_.last_frame + 1, "the end of the log " + name_);
    }
  }
  fetched_ = Rows();
  unread_.clear();
  return std::nullopt;
}

std::vector<std::string> PostgresLogScanner::read_bodies(std::span<const BodyPlace> places) {
  BodiesRead read(places.size());
  select_bodies(name_, places, std::bind_front(&ReadingTransaction::read, &transaction_), read);
  std::vector<std::string> bodies;
  bodies.reserve(places.size());
  for (std::optional<std::string>& body : read.bodies) bodies.push_back(std::move(body).value_or(""));
  return bodies;
}

std::uint64_t PostgresLogScanner::bytes() const {
  std::uint64_t total = 0;
  for (const auto& [segment, size] : unread_) total += size;
  return total - std::min(total, offset_);
}

// Returns false if no table has another row.
bool PostgresLogScanner::fetch_frames() {
  while (!unread_.empty()) {
    segment_ = unread_.begin()->first;
    fetched_ = transaction_.read(fmt::format(select_scanned_frames, segment_table(name_, segment_)),
                                 {offset_, scanned_bytes_per_fetch});
    next_row_ = 0;
    const int last = fetched_.size() - 1;
    const bool ends_table = last < 0 || fetched_.number(last, 4) != 0;
    offset_ = ends_table ? 0 : fetched_.number(last, 0) + 1;
    if (ends_table) unread_.erase(segment_);
    if (last >= 0) return true;
  }
  return false;
}

// Returns nothing unless the row is an intact frame of the extent. The gap that it leaves in the numbers is reported.
std::optional<LogScanner::Entry> PostgresLogScanner::open_row(int row) {
  const auto offset = static_cast<std::uint32_t>(fetched_.number(row, 0));
  const std::string_view header = fetched_.bytes(row, 2);
  const std::string_view facts = fetched_.bytes(row, 3);
  const std::optional<FrameLayout> frame = open_header(header, segment_, offset, fetched_.number(row, 1));
  if (!frame || !frame->matches_facts(facts)) return std::nullopt;
  const std::uint64_t number = frame->header.number;
  if (number < next_frame_ || number > extent_.last_frame) return std::nullopt;
  if (number == extent_.last_frame && hash_of_header(header) != extent_.last_hash) return std::nullopt;

  if (next_frame_ != 0 && number > next_frame_) {
    skip_to(number, fmt::format("{}, before offset {}", segment_table(name_, segment_), offset));
  } else if (next_frame_ == 0 && (segment_ != extent_.oldest_segment || offset != 0)) {
    damage_.push_back(
        fmt::format("{}: every frame before {} is unreadable", segment_table(name_, extent_.oldest_segment), number));
  }
  next_frame_ = number + 1;
  return Entry{frame->header, frame->frame_bytes, std::string(facts)};
}

}  // namespace sluice::postgres
