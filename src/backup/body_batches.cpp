#include "backup/body_batches.h"

#include <span>

#include "base/check.h"

namespace sluice {
namespace {

constexpr std::size_t batch_bytes_full = 4 << 20;
constexpr std::size_t batch_bodies_max = 10'000;

}  // namespace

std::string BodyBatches::next() {
  if (given_ == batch_.size()) {
    const std::span<const BodyPlace> left = std::span(places_).subspan(places_read_);
    require(!left.empty());
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < left.size() && count < batch_bodies_max && bytes < batch_bytes_full; ++count) {
      bytes += left[count].bytes;
    }
    batch_ = log_.read_bodies(left.first(count));
    places_read_ += count;
    given_ = 0;
  }
  return std::move(batch_[given_++]);
}

}  // namespace sluice
