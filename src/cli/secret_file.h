#pragma once

#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

namespace sluice {

// Makes a new file that only its owner can read. Throws std::system_error, also if the file exists.
inline void write_secret_file(const std::string& path, std::string_view text) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const absl::Cleanup close_file = [file] { ::close(file); };
  if (file < 0 || std::cmp_not_equal(::write(file, text.data(), text.size()), text.size())) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + path);
  }
}

}  // namespace sluice
