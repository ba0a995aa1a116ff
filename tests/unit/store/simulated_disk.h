#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "async/loop.h"
#include "base/check.h"
#include "base/random.h"
#include "store/file/file_system.h"
#include "store/log.h"

namespace sluice {

// A disk in memory that does the worst that file_system.h allows, by seeded chance. For one thread.
class SimulatedDisk final : public FileSystem {
 public:
  explicit SimulatedDisk(std::uint64_t seed) : random_(seed) {}

  // After that many more calls that change something, one fails, perhaps having done some of its work.
  void fail_after(std::uint64_t calls) { calls_until_failure_ = calls; }
  void stop_failing() {
    calls_until_failure_.reset();
    failure_is_final_ = false;
  }

  // After that many more calls that change something, every call fails until cut_power.
  void lose_power_after(std::uint64_t calls) {
    fail_after(calls);
    failure_is_final_ = true;
  }
  [[nodiscard]] bool powerless() const { return powerless_; }

  // Without a cut, as when only the process has died.
  void restore_power() { powerless_ = false; }

  // From now on a file may overwrite in the background, which `kernel` then does. `note` is told how each attempt ends.
  void overwrite_on(Executor& kernel, std::function<void(WriteOutcome::Kind)> note) {
    kernel_ = &kernel;
    note_overwrite_ = std::move(note);
  }

  // From now on a file's sync does nothing.
  void ignore_syncs() { ignores_syncs_ = true; }

  // No file grows once all together hold this much.
  void set_capacity(std::size_t bytes) { capacity_ = bytes; }

  [[nodiscard]] std::size_t used_bytes() const {
    std::size_t total = 0;
    for (const auto& node : nodes_) total += node->path.empty() ? 0 : node->cached.size();
    return total;
  }

  // Flips a bit of each copy of `text`, on the disk and in the cache. Returns how many there were.
  int damage(std::string_view text) {
    int copies = 0;
    for (const auto& node : nodes_) {
      for (std::size_t at = 0; (at = node->cached.find(text, at)) != std::string::npos; ++copies) {
        const std::size_t place = at + random_.below(text.size());
        node->cached[place] = static_cast<char>(node->cached[place] ^ (1 << random_.below(8)));
        if (place < node->durable.size()) node->durable[place] = node->cached[place];
      }
    }
    return copies;
  }

  // Behind the store's back, as far as the file goes.
  void overwrite(const std::string& path, std::size_t offset, std::string_view bytes) {
    const std::shared_ptr<Node> node = existing(path);
    if (offset < node->cached.size()) bytes.copy(&node->cached[offset], node->cached.size() - offset);
    node->durable = node->cached;
  }

  // No file grows past this.
  void limit_files_to(std::size_t bytes) { file_bytes_max_ = bytes; }

  // Each unsynced sector and each unsynced change of name survives or not, on its own.
  void cut_power() {
    restore_power();
    for (const auto& node : nodes_) {
      if (toss()) node->durable_path = node->path;
      node->path = node->durable_path;
      if (toss()) node->durable.resize(node->cached.size());
      for (const std::size_t sector : node->dirty) {
        if (toss()) node->flush(sector);
      }
      node->dirty.clear();
      node->cached = node->durable;
    }
    std::erase_if(nodes_, [](const auto& node) { return node->path.empty(); });
  }

  void create_directories(const std::string&) override { step(); }

  std::vector<std::string> list(const std::string& directory) override {
    std::set<std::string> names;
    for (const auto& node : nodes_) {
      if (!node->path.starts_with(directory + "/")) continue;
      const std::string rest = node->path.substr(directory.size() + 1);
      names.insert(rest.substr(0, rest.find('/')));
    }
    return {names.begin(), names.end()};
  }

  void sync_directory(const std::string& directory) override {
    step();
    for (const auto& node : nodes_) {
      if (is_in(directory, node->path) || is_in(directory, node->durable_path)) node->durable_path = node->path;
    }
  }

  std::unique_ptr<ReadableFile> open_for_reading(const std::string& path) override {
    return std::make_unique<File>(*this, existing(path));
  }

  std::unique_ptr<WritableFile> open_for_writing(const std::string& path) override {
    step();
    if (!find(path)) nodes_.push_back(std::make_shared<Node>(Node{.path = path}));
    return std::make_unique<File>(*this, existing(path));
  }

  void rename(const std::string& from, const std::string& to) override {
    step();
    existing(from)->path = to;
  }

  bool rename_unless_taken(const std::string& from, const std::string& to) override {
    if (find(to)) return false;
    rename(from, to);
    return true;
  }

  void remove(const std::string& path) override { rename(path, ""); }

  std::unique_ptr<FileLock> try_lock(const std::string&) override { return std::make_unique<FileLock>(); }
  std::unique_ptr<FileLock> try_lock_directory(const std::string& path) override { return try_lock(path); }
  std::unique_ptr<FileLock> share_directory(const std::string& path) override { return try_lock(path); }

 private:
  static constexpr std::size_t sector_bytes = 512;

  struct Node {
    std::string path;  // Empty once removed.
    std::string durable_path;
    std::string cached;
    std::string durable;
    std::set<std::size_t> dirty;

    void flush(std::size_t sector) {
      const std::size_t at = sector * sector_bytes;
      if (at < durable.size()) cached.copy(&durable[at], std::min(sector_bytes, durable.size() - at), at);
    }
  };

  class File final : public ReadableFile, public WritableFile {
   public:
    File(SimulatedDisk& disk, std::shared_ptr<Node> node) : disk_(disk), node_(std::move(node)) {}

    std::uint64_t size() override { return node_->cached.size(); }

    std::size_t read(std::uint64_t offset, std::span<char> into) override {
      return offset < size() ? node_->cached.copy(into.data(), into.size(), offset) : 0;
    }

    // Every other read would have to wait.
    bool read_at_once(std::uint64_t offset, std::span<char> into) override {
      return ++disk_.hurried_reads_ % 2 == 0 && read(offset, into) == into.size();
    }

    void write(std::uint64_t offset, std::string_view bytes) override {
      if (offset + bytes.size() > disk_.file_bytes_max_) throw StoreError("simulated full disk");
      if (disk_.powerless_) disk_.step();
      const std::size_t room = std::max<std::size_t>(size_max(), offset) - offset;
      const bool full = bytes.size() > room;
      if (full) bytes = bytes.substr(0, room / sector_bytes * sector_bytes);
      if (full && bytes.empty()) throw StoreFull("simulated full disk");
      const bool fails = disk_.is_failure_due();
      if (fails) bytes = bytes.substr(0, disk_.random_.below(bytes.size()) / sector_bytes * sector_bytes);
      const std::size_t end = offset + bytes.size();
      if (end > size()) node_->cached.resize(end);
      node_->cached.replace(offset, bytes.size(), bytes);
      for (std::size_t sector = offset / sector_bytes; sector * sector_bytes < end; ++sector)
        node_->dirty.insert(sector);
      if (fails) throw StoreError("simulated failure to write");
      if (full) throw StoreFull("simulated full disk");
    }

    void resize(std::uint64_t bytes) override {
      disk_.step();
      if (bytes > size_max()) throw StoreFull("simulated full disk");
      node_->cached.resize(bytes);
    }

    // Either the sync never starts, or it fails as Linux's does, marking pages clean that it did not write.
    void sync() override {
      if (disk_.powerless_) disk_.step();
      if (disk_.ignores_syncs_) return;
      const bool fails = disk_.is_failure_due();
      if (!fails || disk_.toss()) {
        node_->durable.resize(size());
        for (const std::size_t sector : node_->dirty) {
          if (!fails || disk_.toss()) node_->flush(sector);
        }
        node_->dirty.clear();
      }
      if (fails) throw StoreError("simulated failure to sync");
    }

    bool begin_overwrite(std::uint64_t offset, std::string_view bytes, WriteEnded ended) override {
      if (!disk_.kernel_ || disk_.random_.below(8) == 0) return false;
      disk_.kernel_->post([this, offset, bytes, &loop = Loop::current(), ended = std::move(ended)]() mutable {
        const WriteOutcome outcome = overwrite(offset, bytes);
        disk_.note_overwrite_(outcome.kind);
        loop.post([outcome, ended = std::move(ended)]() mutable { ended(outcome); });
      });
      return true;
    }

   private:
    // One that is declined may have written a part.
    WriteOutcome overwrite(std::uint64_t offset, std::string_view bytes) {
      require(offset + bytes.size() <= size());
      const bool declines = disk_.random_.below(8) == 0;
      try {
        write(offset, declines ? bytes.substr(0, sector_bytes) : bytes);
        if (declines) return {WriteOutcome::declined};
        sync();
        return {WriteOutcome::durable};
      } catch (const StoreError& error) {
        return {WriteOutcome::failed, error.what()};
      }
    }

    std::size_t size_max() { return size() + disk_.capacity_ - std::min(disk_.capacity_, disk_.used_bytes()); }

    SimulatedDisk& disk_;
    std::shared_ptr<Node> node_;
  };

  static bool is_in(const std::string& directory, const std::string& path) {
    return path.starts_with(directory) && path.rfind('/') == directory.size();
  }

  bool toss() { return random_.below(2) == 0; }

  bool is_failure_due() {
    if (powerless_) return true;
    if (!calls_until_failure_ || (*calls_until_failure_)-- > 0) return false;
    powerless_ = failure_is_final_;
    stop_failing();
    return true;
  }

  void step() {
    if (is_failure_due()) throw StoreError("simulated failure");
  }

  std::shared_ptr<Node> find(const std::string& path) {
    const auto found = std::ranges::find(nodes_, path, &Node::path);
    return found == nodes_.end() ? nullptr : *found;
  }

  std::shared_ptr<Node> existing(const std::string& path) {
    if (auto node = find(path)) return node;
    throw StoreDamaged("no such file: " + path);
  }

  Random random_;
  Executor* kernel_ = nullptr;
  std::function<void(WriteOutcome::Kind)> note_overwrite_;
  std::uint64_t hurried_reads_ = 0;
  std::vector<std::shared_ptr<Node>> nodes_;
  std::optional<std::uint64_t> calls_until_failure_;
  std::size_t file_bytes_max_ = SIZE_MAX;
  std::size_t capacity_ = SIZE_MAX / 2;
  bool failure_is_final_ = false;
  bool powerless_ = false;
  bool ignores_syncs_ = false;
};

}  // namespace sluice
