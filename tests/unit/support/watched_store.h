#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "async/loop.h"
#include "store/log.h"
#include "store/memory/memory_store.h"
#include "support/forwarding_log.h"

namespace sluice {

// A store in memory that counts what is done to it, and fails when told to. For one thread.
class WatchedStore final : public Store {
 public:
  enum class Fault { none, frame_lost, frame_kept };

  Fault next_append = Fault::none;
  bool fail_next_body_read = false;
  bool distant = false;
  bool appends_without_blocking = false;
  std::function<void(std::string& stored)> on_body_read;  // It may alter the bytes, or throw StoreError.
  std::function<void()> on_append;
  int appends = 0;
  int body_reads = 0;
  int batch_reads = 0;
  int frame_reads = 0;
  int bodies_set_aside = 0;

  [[nodiscard]] std::uint64_t bytes_kept() const {
    std::uint64_t total = 0;
    for (const auto& [segment, bytes] : segment_bytes_) total += bytes;
    return total;
  }

  std::unique_ptr<Log> open_log(std::string_view name) override { return std::make_unique<WatchedLog>(*this, name); }

 private:
  class WatchedLog final : public ForwardingLog {
   public:
    WatchedLog(WatchedStore& store, std::string_view name)
        : ForwardingLog(store.inner_->open_log(name)), store_(store), name_(name) {}

    void append(const Frame& frame) override {
      ++store_.appends;
      if (store_.on_append) store_.on_append();
      const Fault fault = std::exchange(store_.next_append, Fault::none);
      if (fault != Fault::frame_lost) {
        ForwardingLog::append(frame);
        store_.segment_bytes_[{name_, frame.header().segment}] += frame.bytes().size();
      }
      if (fault != Fault::none) throw StoreError("the test failed this write");
    }

    bool begin_append(const Frame& frame, WriteEnded ended) override {
      if (!store_.appends_without_blocking) return false;
      append(frame);
      Loop::current().post([ended = std::move(ended)]() mutable { ended({.kind = WriteOutcome::durable}); });
      return true;
    }

    void release_before(SegmentId oldest) override {
      ForwardingLog::release_before(oldest);
      auto& sizes = store_.segment_bytes_;
      sizes.erase(sizes.lower_bound({name_, 0}), sizes.lower_bound({name_, oldest}));
    }

    std::string read_body(BodyPlace place) override {
      ++store_.body_reads;
      if (std::exchange(store_.fail_next_body_read, false)) throw StoreError("the test failed this read");
      std::string stored = ForwardingLog::read_body(place);
      if (store_.on_body_read) store_.on_body_read(stored);
      return stored;
    }

    BodiesRead read_bodies(std::span<const BodyPlace> places) override {
      ++store_.batch_reads;
      return ForwardingLog::read_bodies(places);
    }

    [[nodiscard]] bool distant() const override { return store_.distant; }

    void set_aside(MessageId /*message*/, std::string_view /*stored*/) override { ++store_.bodies_set_aside; }

    std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                         std::uint32_t bytes_wanted) override {
      ++store_.frame_reads;
      return ForwardingLog::read_frames(segment, offset, end, bytes_wanted);
    }

   private:
    WatchedStore& store_;
    std::string name_;
  };

  std::unique_ptr<Store> inner_ = open_memory_store();
  std::map<std::pair<std::string, SegmentId>, std::uint64_t> segment_bytes_;
};

}  // namespace sluice
