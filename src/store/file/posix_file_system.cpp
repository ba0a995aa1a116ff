#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "async/durable_writes.h"
#include "async/file_descriptor.h"
#include "async/thread_pool.h"
#include "store/file/file_system.h"
#include "store/log.h"

namespace sluice {
namespace {

// Messages are private to the account that runs the server.
constexpr mode_t file_mode = 0600;
constexpr mode_t directory_mode = 0700;

std::string describe_io_error(std::string_view action, const std::string& path, int error) {
  return fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(error));
}

[[noreturn]] void throw_io_error(std::string_view action, const std::string& path, int error = errno) {
  const std::string text = describe_io_error(action, path, error);
  if (error == ENOSPC || error == EDQUOT) throw StoreFull(text);
  throw StoreError(text);
}

// Knows its path, so that errors can name it.
class Descriptor {
 public:
  Descriptor(std::string path, int flags)
      : path_(std::move(path)), file_(::open(path_.c_str(), flags | O_CLOEXEC, file_mode)) {
    if (!file_.is_open()) fail("open");
  }

  [[nodiscard]] int number() const { return file_.number(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[noreturn]] void fail(std::string_view action) const { throw_io_error(action, path_); }

  [[nodiscard]] std::uint64_t size() const {
    struct stat status{};
    if (::fstat(number(), &status) != 0) fail("measure");
    return status.st_size;
  }

 private:
  std::string path_;
  FileDescriptor file_;
};

class PosixReadableFile final : public ReadableFile {
 public:
  explicit PosixReadableFile(const std::string& path) : file_(path, O_RDONLY) {}

  std::uint64_t size() override { return file_.size(); }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const ssize_t count = ::pread(file_.number(), &into[done], into.size() - done, static_cast<off_t>(offset + done));
      if (count == 0) break;
      if (count > 0) {
        done += count;
      } else if (errno != EINTR) {
        file_.fail("read");
      }
    }
    return done;
  }

  bool read_at_once(std::uint64_t offset, std::span<char> into) override {
    const iovec room{into.data(), into.size()};
    return ::preadv2(file_.number(), &room, 1, static_cast<off_t>(offset), RWF_NOWAIT) == std::ssize(into);
  }

  void drop_cached_pages() override { ::posix_fadvise(file_.number(), 0, 0, POSIX_FADV_DONTNEED); }

 private:
  Descriptor file_;
};

class PosixWritableFile final : public WritableFile {
 public:
  explicit PosixWritableFile(const std::string& path)
      : file_(path, O_WRONLY | O_CREAT), direct_(::fcntl(file_.number(), F_SETFL, O_DIRECT) == 0) {}

  std::uint64_t size() override { return file_.size(); }

  void write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count >= 0) {
        bytes.remove_prefix(count);
        offset += count;
      } else if (errno == EINVAL && direct_) {
        // The file system accepts direct I/O, but not at this alignment.
        stop_direct_io();
      } else if (errno != EINTR) {
        file_.fail("write");
      }
    }
  }

  void resize(std::uint64_t bytes) override {
    const auto from = static_cast<off_t>(size());
    const auto to = static_cast<off_t>(bytes);
    if (to <= from) {
      if (::ftruncate(file_.number(), to) != 0) file_.fail("shorten");
      return;
    }
    stop_direct_io();  // Without fallocate support, the C library writes single bytes, which O_DIRECT rejects.
    errno = ::posix_fallocate(file_.number(), from, to - from);
    if (errno != 0) file_.fail("extend");
  }

  void sync() override {
    if (::fdatasync(file_.number()) != 0) file_.fail("sync");
  }

  bool begin_overwrite(std::uint64_t offset, std::string_view bytes, WriteEnded ended) override {
    if (!direct_) return false;
    auto report = [this, size = std::ssize(bytes), ended = std::move(ended)](std::int64_t result) mutable {
      if (result == size) return ended({WriteOutcome::durable});
      // None of these comes from a sync, and write() knows what to do about each.
      if (result >= 0 || result == -EAGAIN || result == -EINVAL || result == -EOPNOTSUPP)
        return ended({WriteOutcome::declined});
      ended({WriteOutcome::failed, describe_io_error("write", file_.path(), static_cast<int>(-result))});
    };
    return Loop::current().local<DurableWrites>().begin(file_.number(), offset, bytes, std::move(report));
  }

 private:
  void stop_direct_io() {
    if (std::exchange(direct_, false) && ::fcntl(file_.number(), F_SETFL, 0) != 0) file_.fail("write");
  }

  Descriptor file_;
  bool direct_;
};

struct PosixFileLock final : FileLock {
  PosixFileLock(const std::string& path, int flags) : file(path, flags) {}
  Descriptor file;
};

std::unique_ptr<FileLock> try_flock(const std::string& path, int flags) {
  auto lock = std::make_unique<PosixFileLock>(path, flags);
  if (::flock(lock->file.number(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) lock->file.fail("lock");
  return nullptr;
}

class PosixFileSystem final : public FileSystem {
 public:
  void create_directories(const std::string& path) override {
    std::filesystem::path reached = path.starts_with('/') ? "/" : ".";
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      const std::filesystem::path parent = reached;
      reached /= part;
      if (::mkdir(reached.c_str(), directory_mode) == 0) {
        sync_directory(parent);
      } else if (errno != EEXIST) {
        throw_io_error("create the directory", path);
      }
    }
    // The final slash makes a plain file fail too.
    if (::faccessat(AT_FDCWD, (path + "/").c_str(), W_OK | X_OK, AT_EACCESS) != 0) throw_io_error("write in", path);
  }

  std::vector<std::string> list(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error && error != std::errc::no_such_file_or_directory) throw_io_error("list", directory, error.value());
    return names;
  }

  void sync_directory(const std::string& directory) override {
    const Descriptor opened(directory, O_RDONLY | O_DIRECTORY);
    if (::fsync(opened.number()) != 0) opened.fail("sync");
  }

  std::unique_ptr<ReadableFile> open_for_reading(const std::string& path) override {
    return std::make_unique<PosixReadableFile>(path);
  }

  std::unique_ptr<WritableFile> open_for_writing(const std::string& path) override {
    return std::make_unique<PosixWritableFile>(path);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) throw_io_error("rename", from);
  }

  bool rename_unless_taken(const std::string& from, const std::string& to) override {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
    // Either it is taken, or the file system lacks the flag, as NFS does. Any other failure will recur.
    if (struct stat status{}; ::lstat(to.c_str(), &status) == 0) return false;
    rename(from, to);
    return true;
  }

  void remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0) throw_io_error("remove", path);
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return try_flock(path, O_RDWR | O_CREAT); }

  std::unique_ptr<FileLock> try_lock_directory(const std::string& directory) override {
    return try_flock(directory, O_RDONLY | O_DIRECTORY);
  }

  std::unique_ptr<FileLock> share_directory(const std::string& directory) override {
    auto lock = std::make_unique<PosixFileLock>(directory, O_RDONLY | O_DIRECTORY);
    if (::flock(lock->file.number(), LOCK_SH) != 0) lock->file.fail("lock");
    return lock;
  }

  void do_soon(std::function<void()> work) override { background_.post(std::move(work)); }

 private:
  ThreadPool background_{"remover", 1};
};

}  // namespace

FileSystem& posix_file_system() {
  static PosixFileSystem file_system;
  return file_system;
}

}  // namespace sluice
