#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "async/file_descriptor.h"
#include "net/tls.h"

struct ssl_st;

namespace sluice::net {

// The calls on a socket's descriptor, through TLS if it has that. None of them waits.
class Wire {
 public:
  struct Moved {
    std::error_code error;
    std::size_t count = 0;
  };
  using Attempt = std::optional<Moved>;  // nullopt says to try again once the descriptor is ready.

  Wire(FileDescriptor descriptor, const Certificate& certificate);

  [[nodiscard]] int descriptor() const { return descriptor_.number(); }
  [[nodiscard]] bool is_open() const { return descriptor_.is_open(); }
  [[nodiscard]] bool encrypted() const { return tls_ != nullptr; }
  [[nodiscard]] std::string session_secret() const;
  [[nodiscard]] std::size_t unsent_bytes() const;

  Attempt connect(std::string_view address) const;
  Attempt read(std::span<char> room);
  Attempt write(std::string_view first, std::string_view second);

  void end_output();
  void close();

 private:
  Attempt finish_encrypted(int result, std::size_t count);
  void end_encryption();

  FileDescriptor descriptor_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  bool tls_ended_ = false;
  bool output_ended_ = false;
};

}  // namespace sluice::net
