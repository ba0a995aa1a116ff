#include "store/reserve.h"

#include <algorithm>

namespace sluice {
namespace {

// Also covers what the file system needs for its own records.
constexpr std::uint64_t reserve_step_bytes = 16 << 10;

}  // namespace

void Reserve::resize(std::uint64_t wanted) {
  try {
    if (!file_) {
      file_system_.create_directories(directory_);
      file_ = file_system_.open_for_writing(path_);
    }
  } catch (const StoreFull&) {
    return;
  }
  bytes_ = file_->size();
  if (bytes_ > wanted) file_->resize(bytes_ = wanted);

  // Some file systems give all that is asked or nothing.
  for (std::uint64_t step = wanted - bytes_; bytes_ < wanted; bytes_ = file_->size()) {
    try {
      file_->resize(std::min(wanted, bytes_ + step));
    } catch (const StoreFull&) {
      if (step <= reserve_step_bytes) wanted = 0;
      step /= 2;
    }
  }
}

bool Reserve::give_up(std::uint64_t size) {
  if (bytes_ == 0) return false;
  bytes_ -= std::min(bytes_, size + reserve_step_bytes);
  file_->resize(bytes_);
  file_->sync();  // A journalling file system hands out freed blocks only once their release is committed.
  return true;
}

}  // namespace sluice
