// libFuzzer's way into a program that has one target.

#include <cstddef>
#include <cstdint>

#include "target.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzTarget::all().begin()->second({reinterpret_cast<const char*>(data), size});
  return 0;
}
