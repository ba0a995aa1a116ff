#include "net/output_queue.h"

#include <algorithm>

namespace sluice::net {
namespace {

constexpr std::size_t shared_chunk_bytes_max = 64 << 10;
constexpr std::size_t undo_bytes = 256;

// Finding out which answers have left costs a system call, so it is done for several at once.
constexpr std::size_t undos_worth_a_look = 16;

}  // namespace

char* OutputQueue::extend(std::size_t bytes, Undo undo) {
  const bool open = chunks_.size() > (front_sealed_ ? 1 : 0);
  if (!open || chunks_.back().size() + bytes > shared_chunk_bytes_max)
    chunk_bytes_ += chunks_.emplace_back().capacity();
  std::string& chunk = chunks_.back();
  chunk_bytes_ -= chunk.capacity();
  chunk.resize(chunk.size() + bytes);
  chunk_bytes_ += chunk.capacity();
  added_ += bytes;
  if (undo) undos_.emplace_back(added_, std::move(undo));
  return chunk.data() + chunk.size() - bytes;
}

std::string_view OutputQueue::begin_write() {
  front_sealed_ = true;
  return std::string_view(chunks_.front()).substr(front_written_);
}

bool OutputQueue::advance(std::size_t count) {
  written_ += count;
  front_written_ += count;
  if (front_written_ < chunks_.front().size()) return false;
  chunk_bytes_ -= chunks_.front().capacity();
  chunks_.pop_front();
  front_written_ = 0;
  front_sealed_ = false;
  return undos_.size() >= undos_worth_a_look;
}

void OutputQueue::forget_sent(std::size_t unsent) {
  std::erase_if(undos_, [&](const auto& entry) { return entry.first + unsent <= written_; });
  if (undos_.capacity() > 4 * std::max(undos_.size(), undos_worth_a_look)) undos_.shrink_to_fit();
}

void OutputQueue::abandon(std::size_t lost_bytes, const std::shared_ptr<void>& connection) {
  OutputQueue dropped = std::exchange(*this, {});
  for (auto& [end, undo] : dropped.undos_) {
    if (end + lost_bytes > dropped.written_) spawn(run_undo(std::move(undo), connection));
  }
}

std::size_t OutputQueue::held_bytes() const { return chunk_bytes_ + undos_.size() * undo_bytes; }

}  // namespace sluice::net
