#pragma once

#include <cerrno>
#include <system_error>
#include <utility>

#include <unistd.h>

namespace sluice {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&&) = delete;
  ~FileDescriptor() { close(); }

  // Takes the result of the system call `call`, and throws std::system_error if that failed.
  static FileDescriptor made_by(const char* call, int number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), call);
    return FileDescriptor(number);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

  int release() { return std::exchange(number_, -1); }

  void close() {
    if (is_open()) ::close(release());
  }

 private:
  int number_;
};

}  // namespace sluice
