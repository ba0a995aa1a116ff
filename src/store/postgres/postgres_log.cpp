#include "store/postgres/postgres_log.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/check.h"
#include "crypto/primitives.h"
#include "store/postgres/schema.h"
#include "store/postgres/segment_tables.h"

namespace sluice::postgres {

PostgresLog::PostgresLog(Database& writes, Database& reads, std::string name, NodeId node)
    : writes_(writes), reads_(reads), name_(std::move(name)), node_(node) {
  require(name_.find('"') == std::string::npos);
}

// The takeover is itself a commit, which makes every earlier frame as durable as an acknowledged append.
LogState PostgresLog::recover(const Replay& replay) {
  Row row = read_row();
  const std::uint64_t token = secure_random_number();
  const Rows taken = writes_.run("SELECT " + declaring_level("sluice.take_over($1, $2, $3, $4, $5, $6)"),
                                 {name_, row.token, row.last_frame, row.last_hash, token, node_});
  if (taken.number(0, 0) == 0) refuse_fenced();
  row.token = token;
  row_ = row;
  last_frame_ = row.last_frame;

  LogState state{.next_frame = row.last_frame + 1, .next_segment = row.last_segment + 1};
  last_ = scan(row, std::nullopt, [&](const FrameLayout& frame, std::string_view facts) {
    if (frame.header.offset == 0) state.segments.push_back({frame.header.segment});
    state.segments.back().bytes = frame.end();
    state.time = frame.header.time;
    replay(frame.header.segment, facts);
  });
  // Creating a table waits for the database's file system, at times for longer than all the rest of a takeover.
  if (last_) state.open_salt = last_->header.salt;
  return state;
}

void PostgresLog::append(const Frame& frame) {
  const FrameHeader& header = frame.header();
  require(header.number == row_.last_frame + 1 && header.segment == row_.last_segment + (header.offset == 0 ? 1 : 0));
  const std::optional<FrameLayout> layout = open_header(frame.bytes(), header.segment, header.offset, header.salt);
  require(layout.has_value());
  const std::string_view head = frame.bytes().substr(0, frame_header_bytes);
  const std::string_view bodies = frame.bytes().substr(0, layout->facts_offset).substr(frame_header_bytes);
  const Rows appended = writes_.run(
      "SELECT " + declaring_level("sluice.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"),
      {name_, row_.token, row_.last_frame, row_.last_hash, hash_of_header(head), header.segment, header.oldest_segment,
       header.offset, header.salt, Bytes{head}, Bytes{bodies}, Bytes{frame.facts()}});
  if (appended.number(0, 0) == 0) refuse_fenced();
  last_frame_ = row_.last_frame = header.number;
  row_.last_hash = hash_of_header(head);
  row_.last_segment = header.segment;
  row_.oldest_segment = header.oldest_segment;
  last_ = layout;
}

void PostgresLog::release_before(SegmentId oldest) {
  for (SegmentId before = 0; row_.kept_from < oldest && std::exchange(before, row_.kept_from) < row_.kept_from;) {
    trim(oldest);
  }
}

// No node reads the table, so it can be made when first needed, at any format level.
void PostgresLog::set_aside(MessageId message, std::string_view stored) {
  const std::string damaged = fmt::format("sluice.\"{}/damaged\"", name_);
  writes_.run(fmt::format(R"(DO $$ BEGIN
PERFORM {};
CREATE TABLE IF NOT EXISTS {} (message bigint PRIMARY KEY, stored bytea, found_at timestamptz NOT NULL DEFAULT now());
{}
EXCEPTION WHEN unique_violation OR duplicate_table OR duplicate_object THEN NULL;  -- Another thread made it first.
END $$)",
                          declaring_level(), damaged, handing_to_owner("'TABLE " + damaged + "'")));
  writes_.run(fmt::format("INSERT INTO {} SELECT $1, $2 WHERE {} ON CONFLICT DO NOTHING", damaged, declaring_level()),
              {message, Bytes{stored}});
}

std::string PostgresLog::read_body(BodyPlace place) {
  BodiesRead read = read_bodies({&place, 1});
  if (!read.bodies.front()) throw StoreError(read.error);
  return std::move(*read.bodies.front());
}

BodiesRead PostgresLog::read_bodies(std::span<const BodyPlace> places) {
  BodiesRead read(places.size());
  try {
    select_bodies(name_, places, std::bind_front(&Database::run, &reads_), read);
  } catch (const StoreError& error) {
    read.error = error.what();
  }
  return read;
}

std::vector<StoredFrame> PostgresLog::read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                                  std::uint32_t bytes_wanted) {
  if (offset >= end) return {};
  const std::uint64_t stop = std::min<std::uint64_t>(end, std::uint64_t{offset} + std::max(bytes_wanted, 1U));
  const Rows rows = reads_.run(
      fmt::format("SELECT salt, header || bodies || facts FROM {} WHERE start >= $1 AND start < $2 ORDER BY start",
                  segment_table(name_, segment)),
      {offset, stop});
  std::vector<StoredFrame> frames;
  for (int at = 0; offset < stop; ++at) {
    const std::string_view bytes = at < rows.size() ? rows.bytes(at, 1) : "";
    const auto layout = bytes.empty() ? std::nullopt : open_header(bytes, segment, offset, rows.number(at, 0));
    if (!layout || layout->frame_bytes != bytes.size() || !layout->matches_facts(bytes.substr(layout->facts_offset))) {
      throw StoreDamaged(fmt::format("{} is damaged at offset {}", segment_table(name_, segment), offset));
    }
    frames.push_back({offset, std::string(bytes)});
    offset = layout->end();
  }
  return frames;
}

void PostgresLog::give_up() {
  writes_.run("UPDATE sluice.logs SET node = 0, token = $3 WHERE name = $1 AND node = $2 AND " + declaring_level(),
              {name_, node_, secure_random_number()});
}

LogState PostgresLog::follow(const Replay& replay) {
  for (Row row = read_row();;) {
    try {
      LogState state{.next_frame = row.last_frame + 1, .next_segment = row.last_segment + 1};
      std::vector<std::pair<SegmentId, std::string>> news;  // Held back, since the scan may have to start again.
      last_ = scan(row, continues(row) ? last_ : std::nullopt, [&](const FrameLayout& frame, std::string_view facts) {
        news.emplace_back(frame.header.segment, facts);
      });
      row_ = row;
      last_frame_ = row.last_frame;
      for (const auto& [segment, facts] : news) replay(segment, facts);
      if (!last_) return state;
      state.time = last_->header.time;
      state.segments = {{last_->header.segment, last_->end()}};
      state.open_salt = last_->header.salt;
      return state;
    } catch (const StoreError&) {
      // A writer may have dropped a segment while it was being read.
      const SegmentId oldest = row.oldest_segment;
      row = read_row();
      if (row.oldest_segment == oldest) throw;
    }
  }
}

PostgresLog::Row PostgresLog::read_row() {
  const Rows found = writes_.run(
      "SELECT token, last_frame, last_hash, last_segment, oldest_segment, kept_from FROM sluice.logs WHERE name = $1",
      {name_});
  const std::uint64_t frames = found.size() == 0 ? 0 : found.number(0, 1);
  if (frames < last_frame_) report_shortened_log(name_, last_frame_.exchange(frames), frames);
  if (found.size() == 0) return {};
  const auto segment = [&](int column) { return static_cast<SegmentId>(found.number(0, column)); };
  return {found.number(0, 0), frames, found.number(0, 2), segment(3), segment(4), segment(5)};
}

// Visits the frames after `after`, or all if it is empty, through the row's last frame, which it returns.
std::optional<FrameLayout> PostgresLog::scan(const Row& row, std::optional<FrameLayout> after, const Visit& visit) {
  if (after && after->header.number == row.last_frame) return after;
  if (row.last_frame == 0) return std::nullopt;
  SegmentId segment = after ? after->header.segment : row.oldest_segment;
  for (std::uint32_t offset = after ? after->end() : 0; segment <= row.last_segment; ++segment, offset = 0) {
    const Rows rows = writes_.run(fmt::format("SELECT salt, header, facts FROM {} WHERE start >= $1 ORDER BY start",
                                              segment_table(name_, segment)),
                                  {offset});
    for (int at = 0; at < rows.size(); ++at) {
      const auto frame = open_header(rows.bytes(at, 1), segment, offset, rows.number(at, 0));
      const bool last = frame && frame->header.number == row.last_frame;
      if (!frame || !frame->matches_facts(rows.bytes(at, 2)) ||
          (after && frame->header.number != after->header.number + 1) ||
          (last && hash_of_header(rows.bytes(at, 1)) != row.last_hash)) {
        throw StoreDamaged(fmt::format("{} is damaged at offset {}", segment_table(name_, segment), offset));
      }
      visit(*frame, rows.bytes(at, 2));
      if (last) return frame;
      after = frame;
      offset = frame->end();
    }
    if (offset == 0) break;
  }
  throw StoreDamaged(fmt::format("the log {} lacks frames up to number {}", name_, row.last_frame));
}

// Whether the last frame known is still in the log. A promoted standby may never have had it.
bool PostgresLog::continues(const Row& row) {
  if (!last_ || row.last_frame < row_.last_frame || row.oldest_segment > row_.last_segment) return false;
  if (row.last_frame == row_.last_frame) return row.last_hash == row_.last_hash;
  if (row.last_segment < row_.last_segment) return false;
  const Rows found =
      writes_.run(fmt::format("SELECT header FROM {} WHERE start = $1", segment_table(name_, row_.last_segment)),
                  {last_->header.offset});
  return found.size() == 1 && found.bytes(0, 0).size() == frame_header_bytes &&
         hash_of_header(found.bytes(0, 0)) == row_.last_hash;
}

void PostgresLog::trim(SegmentId oldest) {
  const Rows kept = writes_.run("SELECT " + declaring_level("sluice.trim($1, $2, $3, $4, $5)"),
                                {name_, row_.token, row_.last_frame, row_.last_hash, oldest});
  if (kept.number(0, 0) == 0) refuse_fenced();
  row_.kept_from = static_cast<SegmentId>(kept.number(0, 0));
}

void PostgresLog::refuse_fenced() const { throw Fenced(fmt::format("another process has the log {}", name_)); }

}  // namespace sluice::postgres
