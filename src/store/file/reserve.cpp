#include "store/file/reserve.h"

#include <algorithm>

namespace sluice {
namespace {

// Released on top of a write's size, which also covers the file system's metadata.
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

  // Some file systems allocate all or nothing, so halve the step after each failure.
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
