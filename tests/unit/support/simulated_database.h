#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "async/loop.h"
#include "store/shared_store.h"

namespace sluice {

// The tables that a cluster keeps in PostgreSQL, with the same comparisons as store/postgres/schema.cpp.
struct SimulatedDatabase {
  struct LogRow {
    NodeId node = 0;
    std::uint64_t token = 0;
    std::uint64_t last_frame = 0;
    std::vector<Frame> frames;  // Those that have not been trimmed.
  };

  [[nodiscard]] bool has_member(NodeId id) const { return std::ranges::count(members, id, &Member::id) > 0; }

  [[nodiscard]] ClusterView view() const {
    ClusterView seen{members, std::vector<NodeId>(shards_max), std::vector<std::uint64_t>(shards_max), 0, level};
    for (const auto& [name, row] : logs) {
      if (name == "catalog") {
        seen.catalog_version = row.last_frame;
        continue;
      }
      const std::size_t shard = std::stoul(name.substr(name.find('-') + 1));
      seen.owners[shard] = has_member(row.node) ? row.node : 0;
      seen.last_frames[shard] = row.last_frame;
    }
    return seen;
  }

  std::mutex mutex;
  FormatLevel level = newest_format_level;
  std::vector<Member> members;
  std::map<std::string, LogRow> logs;
  std::uint64_t tokens_made = 0;
  std::uint64_t evictions = 0;
  std::uint64_t writes_fenced = 0;
  std::vector<Job> stragglers;  // Statements whose callers have given up, and which may yet commit.
  bool fenced = true;           // If not, an append is taken from anyone.
};

// One node's connection to a SimulatedDatabase. Safe from any thread.
class DatabaseClient final : public SharedStore, Roster {
 public:
  enum class Fate { answered, refused, reply_lost, straggles };

  explicit DatabaseClient(SimulatedDatabase& database) : database_(database) {}

  Roster& roster() override { return *this; }
  std::unique_ptr<OwnedLog> open_log_for(NodeId node, std::string_view name) override {
    return std::make_unique<TableLog>(*this, node, std::string(name));
  }
  std::unique_ptr<Log> open_catalog_log() override { return open_log_for(0, "catalog"); }

  // Asked for each statement, with "nodes" or the name of a log.
  std::function<Fate(const std::string& table)> fate = [](const std::string&) { return Fate::answered; };

 private:
  using Tables = SimulatedDatabase;

  // A statement that writes must capture by value, as it may run after its caller has gone.
  template <class Statement>
  auto run(const std::string& table, Statement statement, bool writes = true) {
    const std::lock_guard lock(database_.mutex);
    const Fate decided = fate(table);
    if (decided == Fate::answered) return statement(database_);
    if (writes && decided == Fate::reply_lost) statement(database_);
    if (writes && decided == Fate::straggles)
      database_.stragglers.emplace_back([statement, &tables = database_] { statement(tables); });
    throw StoreError("the database did not answer");
  }

  class TableLog final : public OwnedLog {
   public:
    TableLog(DatabaseClient& client, NodeId node, std::string name)
        : client_(client), node_(node), name_(std::move(name)) {}

    [[nodiscard]] std::uint32_t alignment() const override { return 1; }
    [[nodiscard]] bool distant() const override { return true; }
    [[nodiscard]] std::uint64_t last_frame() const override { return last_frame_; }

    LogState recover(const Replay& replay) override {
      const Tables::LogRow seen = read_row();
      const std::uint64_t token = client_.run(name_, [seen, name = name_, taker = node_](Tables& tables) {
        Tables::LogRow& row = tables.logs[name];
        const bool free = row.node == taker || !tables.has_member(row.node);
        if (row.token != seen.token || row.last_frame != seen.last_frame || !free || !tables.has_member(taker))
          return std::uint64_t{0};
        row.node = taker;
        return row.token = ++tables.tokens_made;
      });
      if (token == 0) throw Fenced("another process has the log");
      token_ = token;
      return replay_after(0, seen, replay);
    }

    LogState follow(const Replay& replay) override { return replay_after(last_frame_, read_row(), replay); }

    void confirm() override { release_before(0); }

    void append(const Frame& frame) override {
      write([frame](Tables::LogRow& row) {
        row.last_frame = frame.header().number;
        // Only a missing fence lets a frame come twice.
        std::erase_if(row.frames, [&](const Frame& old) { return old.header().number >= row.last_frame; });
        row.frames.push_back(frame);
      });
      last_frame_ = frame.header().number;
    }

    void release_before(SegmentId oldest) override {
      if (oldest != 0 && oldest <= released_before_) return;
      write([oldest](Tables::LogRow& row) {
        std::erase_if(row.frames, [&](const Frame& frame) { return frame.header().segment < oldest; });
      });
      released_before_ = std::max(released_before_, oldest);
    }

    void give_up() override {
      client_.run(name_, [name = name_, node = node_](Tables& tables) {
        Tables::LogRow& row = tables.logs[name];
        if (row.node == node) row.node = 0, row.token = ++tables.tokens_made;
      });
    }

    std::string read_body(BodyPlace place) override {
      const std::vector<StoredFrame> frames = read_frames(place.segment, place.offset, place.offset + 1, 1);
      return std::string(frames.front().body_at(place.offset, place.bytes));
    }

    std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                         std::uint32_t bytes_wanted) override {
      const auto select = [&](Tables& tables) {
        std::vector<StoredFrame> found;
        for (const Frame& frame : tables.logs[name_].frames) {
          const FrameHeader& header = frame.header();
          if (header.segment == segment && header.offset + frame.bytes().size() > offset &&
              header.offset < std::min(end, offset + bytes_wanted)) {
            found.push_back({header.offset, std::string(frame.bytes())});
          }
        }
        return found;
      };
      std::vector<StoredFrame> frames = client_.run(name_, select, false);
      if (frames.empty()) throw StoreError(fmt::format("{} has nothing in segment {} at {}", name_, segment, offset));
      return frames;
    }

   private:
    Tables::LogRow read_row() {
      return client_.run(name_, [&](Tables& tables) { return tables.logs[name_]; }, false);
    }

    template <class Change>
    void write(Change change) {
      const auto compare_and_swap = [change, name = name_, token = token_, frame = last_frame()](Tables& tables) {
        Tables::LogRow& row = tables.logs[name];
        const bool allowed = (row.token == token && row.last_frame == frame) || (!tables.fenced && name != "catalog");
        if (allowed) change(row);
        tables.writes_fenced += !allowed && name != "catalog";
        return allowed;
      };
      if (!client_.run(name_, compare_and_swap)) throw Fenced("another process has the log");
    }

    LogState replay_after(std::uint64_t known, const Tables::LogRow& row, const Replay& replay) {
      LogState state{.next_frame = row.last_frame + 1};
      for (const Frame& frame : row.frames) {
        const FrameHeader& header = frame.header();
        if (header.segment < row.frames.back().header().oldest_segment) continue;
        if (header.offset == 0) state.segments.push_back({header.segment});
        if (state.segments.empty()) throw StoreDamaged(name_ + " lacks frames");
        state.segments.back().bytes = header.offset + frame.bytes().size();
        state.next_segment = header.segment + 1;
        state.time = header.time;
        state.open_salt = header.salt;
        if (header.number > known) replay(header.segment, frame.facts());
      }
      last_frame_ = row.last_frame;
      return state;
    }

    DatabaseClient& client_;
    const NodeId node_;
    const std::string name_;
    std::uint64_t token_ = 0;
    std::atomic<std::uint64_t> last_frame_ = 0;
    SegmentId released_before_ = 1;
  };

  std::string secret() override { return "secret"; }

  void join(const Member& self) override {
    const Member row{.id = self.id,
                     .address = self.address,
                     .peer_address = self.peer_address,
                     .takeover_after = self.takeover_after};
    run("nodes", [row](Tables& tables) { tables.members.push_back(row); });
  }

  void describe(const Member& self) override {
    run("nodes", [self](Tables& tables) {
      const auto row = std::ranges::find(tables.members, self.id, &Member::id);
      if (row != tables.members.end()) row->profile = self.profile;
    });
  }

  std::optional<ClusterView> beat(const Member& self) override {
    return run("nodes", [self](Tables& tables) -> std::optional<ClusterView> {
      const auto row = std::ranges::find(tables.members, self.id, &Member::id);
      if (row == tables.members.end()) return std::nullopt;
      ++row->beats;
      row->wants_shards = self.wants_shards;
      row->catalog_version = self.catalog_version;
      row->cut_from = self.cut_from;
      return tables.view();
    });
  }

  void evict(const Member& silent) override {
    run("nodes", [silent](Tables& tables) {
      tables.evictions += std::erase_if(
          tables.members, [&](const Member& row) { return row.id == silent.id && row.beats == silent.beats; });
    });
  }

  void leave(NodeId self) override {
    run("nodes",
        [self](Tables& tables) { std::erase_if(tables.members, [&](const Member& row) { return row.id == self; }); });
  }

  ClusterView view() override {
    return run("nodes", [](Tables& tables) { return tables.view(); }, false);
  }

  SimulatedDatabase& database_;
};

}  // namespace sluice
