#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <openssl/bio.h>

#include "base/check.h"

// Passes bytes to OpenSSL and back.

namespace sluice {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

inline const unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

inline Bio reading(std::string_view text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

template <class Write>
std::string written_by(Write write) {
  const Bio memory(BIO_new(BIO_s_mem()), BIO_free);
  require(write(memory.get()) == 1);
  char* bytes = nullptr;
  const auto count = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &bytes));
  return {bytes, count};
}

}  // namespace sluice
