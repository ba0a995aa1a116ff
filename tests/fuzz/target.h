#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// A finding is a crash, a sanitizer's report, an exception that escapes, or a failed require().
void fuzz(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming): one per program, named by libFuzzer.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
