#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/write_outcome.h"

// All that the file store asks of a disk, so that a test can replace it and cut the power between any two calls.
// Every call blocks, and throws a StoreError that names the path and the cause.

namespace sluice {

// Writes whose offset, size and address are multiples of this can bypass the page cache.
constexpr std::uint32_t block_bytes = 4096;

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  virtual std::uint64_t size() = 0;

  // Returns how much was read, which falls short only at the end of the file. Safe from several threads at once.
  virtual std::size_t read(std::uint64_t offset, std::span<char> into) = 0;

  // Fills all of `into` without waiting for the disk, or returns false. It never throws.
  virtual bool read_at_once(std::uint64_t /*offset*/, std::span<char> /*into*/) { return false; }

  // Frees what reads have left in the page cache. It never throws.
  virtual void drop_cached_pages() {}
};

class WritableFile {
 public:
  virtual ~WritableFile() = default;

  virtual std::uint64_t size() = 0;

  // Until a sync, a power cut may keep any of the sectors written and lose the others.
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;

  // Growing allocates the disk space at once. After StoreFull the file may have grown part of the way.
  virtual void resize(std::uint64_t bytes) = 0;

  // After a throw, reads may return bytes that no later sync will make durable, unless they are written again.
  virtual void sync() = 0;

  // Begins to write over bytes that were synced before, and to sync the new ones, without blocking. It calls back later
  // on the caller's loop, or returns false if the file cannot do that.
  virtual bool begin_overwrite(std::uint64_t /*offset*/, std::string_view /*bytes*/, WriteEnded /*ended*/) {
    return false;
  }
};

// Held until it is destroyed or the process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Durably makes the directory and its parents where they are missing. Throws unless files can be made in it.
  virtual void create_directories(const std::string& path) = 0;

  // The names in a directory, in any order. None if it does not exist.
  virtual std::vector<std::string> list(const std::string& directory) = 0;

  // Until this returns, a power cut may undo any creation, rename or removal in the directory.
  virtual void sync_directory(const std::string& directory) = 0;

  virtual std::unique_ptr<ReadableFile> open_for_reading(const std::string& path) = 0;

  // Creates the file if it is missing, and keeps its bytes if not.
  virtual std::unique_ptr<WritableFile> open_for_writing(const std::string& path) = 0;

  // Atomic: after a power cut the file has one name or the other.
  virtual void rename(const std::string& from, const std::string& to) = 0;

  // The same, but it returns false and changes nothing if `to` exists.
  virtual bool rename_unless_taken(const std::string& from, const std::string& to) = 0;

  virtual void remove(const std::string& path) = 0;

  // Runs slow work that no commit needs to wait for, in the order given. It must not throw.
  virtual void do_soon(std::function<void()> work) { work(); }

  // Creates the file if it is missing. Null if someone else holds its lock.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path) = 0;

  // Null if someone else holds its lock.
  virtual std::unique_ptr<FileLock> try_lock_directory(const std::string& directory) = 0;

  // Takes a shared lock on the directory, waiting for any exclusive lock to be released.
  virtual std::unique_ptr<FileLock> share_directory(const std::string& directory) = 0;
};

// The real disk. It writes with direct I/O where the file system allows that, and reads through the page cache.
FileSystem& posix_file_system();

}  // namespace sluice
