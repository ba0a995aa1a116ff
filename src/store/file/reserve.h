#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "store/file/file_system.h"
#include "store/log.h"

namespace sluice {

// Disk space that a log holds in a placeholder file, and releases a little at a time when a write finds the disk full.
class Reserve {
 public:
  Reserve(FileSystem& file_system, const std::string& directory)
      : file_system_(file_system), directory_(directory), path_(directory + "/reserve") {}

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Gets as near to `wanted` as the disk allows.
  void resize(std::uint64_t wanted);

  // Runs `write`, which needs about `size` bytes. On StoreFull it releases space and retries, until none is left.
  template <class Write>
  void spend_on(std::uint64_t size, Write write) {
    for (;; size = 0) {
      try {
        return write();
      } catch (const StoreFull&) {
        if (!give_up(size)) throw;
      }
    }
  }

 private:
  bool give_up(std::uint64_t size);

  FileSystem& file_system_;
  const std::string directory_;
  const std::string path_;
  std::unique_ptr<WritableFile> file_;
  std::uint64_t bytes_ = 0;
};

}  // namespace sluice
