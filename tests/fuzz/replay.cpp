// Runs every target on each file of its corpus. It needs no libFuzzer, so any build can.

#include <filesystem>
#include <fstream>
#include <iterator>

#include <fmt/format.h>

#include "base/check.h"
#include "target.h"

int main(int count, char** arguments) {
  if (count != 2) {
    fmt::print(stderr, "Usage: fuzz_replay CORPUS\n");
    return 2;
  }
  for (const auto& [name, run] : FuzzTarget::all()) {
    int inputs = 0;
    for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(arguments[1]) / name)) {
      fmt::print(stderr, "Running {}\n", entry.path().string());
      std::ifstream file(entry.path(), std::ios::binary);
      run(std::string(std::istreambuf_iterator<char>(file), {}));
      ++inputs;
    }
    sluice::require(inputs > 0);
    fmt::print("{}: {} inputs\n", name, inputs);
  }
}
