#include "shard/series.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "base/check.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

struct [[gnu::packed]] SampleHeader {
  std::uint32_t tick;  // Its time, in shortest steps.
  std::uint16_t bytes;
};

}  // namespace

Series::Sample Series::sample_at(std::size_t offset) const {
  SampleHeader header{};
  std::memcpy(&header, &bytes_[offset], sizeof header);
  const std::size_t start = offset + sizeof header;
  return {Instant{history_steps[0] * std::int64_t{header.tick}},
          {bytes_.data() + start, header.bytes},
          start + header.bytes};
}

void Series::add(Instant at, const pb::Counts& counts) {
  const std::string text = serialize(counts);
  if (text == (bytes_.empty() ? std::string_view() : sample_at(last_offset_).counts)) return;
  const SampleHeader header{static_cast<std::uint32_t>(at.time_since_epoch() / history_steps[0]),
                            static_cast<std::uint16_t>(text.size())};
  last_offset_ = bytes_.size();
  const std::size_t size = last_offset_ + sizeof header + text.size();
  if (size > bytes_.capacity()) bytes_.reserve(size + size / 8);  // Doubling would waste the budget.
  bytes_.resize(size);
  std::memcpy(&bytes_[last_offset_], &header, sizeof header);
  std::ranges::copy(text, bytes_.data() + last_offset_ + sizeof header);
}

void Series::thin(Instant oldest, Instant until, std::size_t level) {
  const Seconds step = history_steps.at(level);
  std::size_t kept = 0;
  for (std::size_t offset = 0; offset < bytes_.size();) {
    const Sample sample = sample_at(offset);
    const Instant replaced_at = sample.end < bytes_.size() ? sample_at(sample.end).at : never;
    const bool too_fine = replaced_at <= std::min(until, ceil_to_step(sample.at, step));
    if (too_fine) {
      for (std::size_t finer = 0; finer < level; ++finer)
        exact_from_[finer] = std::max(exact_from_[finer], replaced_at);
    } else if (replaced_at > oldest) {
      std::memmove(&bytes_[kept], &bytes_[offset], sample.end - offset);
      last_offset_ = kept;
      kept += sample.end - offset;
    }
    offset = sample.end;
  }
  if (kept == bytes_.size()) return;
  bytes_ = std::vector<char>(bytes_.data(), bytes_.data() + kept);
}

Seconds Series::step_for(Instant from, Seconds wanted) const {
  for (std::size_t level = 0; level < history_steps.size(); ++level) {
    if (history_steps[level] >= wanted && exact_from_[level] <= ceil_to_step(from, history_steps[level]))
      return history_steps[level];
  }
  return history_steps.back();
}

void Series::read(Instant first, Instant last, Seconds step, pb::Reply& reply) const {
  std::string_view counts;
  std::size_t offset = 0;
  for (Instant at = first; at <= last; at += step) {
    while (offset < bytes_.size() && sample_at(offset).at <= at) {
      const Sample sample = sample_at(offset);
      counts = sample.counts;
      offset = sample.end;
    }
    pb::Counts& point = *reply.add_counts();
    require(counts.empty() || point.ParseFromArray(counts.data(), static_cast<int>(counts.size())));
  }
}

}  // namespace sluice
