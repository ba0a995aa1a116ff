#include "cli/remote/farewell.h"

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

#include <fmt/format.h>
#include <unistd.h>

#include "base/printable.h"

namespace sluice::remote {
namespace {

struct FarewellText {
  std::array<char, 600> bytes;
  std::size_t size;
};

// The handler reads one while the other is written.
std::array<FarewellText, 2> farewell_texts;
std::atomic<std::size_t> current_farewell;

void say_farewell(int signal) {
  const FarewellText& text = farewell_texts[current_farewell];
  std::ignore = write(STDERR_FILENO, text.bytes.data(), text.size);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// A shell starts a background job with SIGINT ignored, and it must stay so.
auto say_farewell_on(int signal) {
  const auto before = std::signal(signal, say_farewell);
  if (before == SIG_IGN) std::signal(signal, SIG_IGN);
  return before;
}

}  // namespace

Farewell::Farewell(std::string_view text) {
  set(text);
  on_interrupt_ = say_farewell_on(SIGINT);
  on_terminate_ = say_farewell_on(SIGTERM);
}

Farewell::~Farewell() {
  std::signal(SIGINT, on_interrupt_);
  std::signal(SIGTERM, on_terminate_);
}

void Farewell::set(std::string_view text) {
  const std::size_t spare = 1 - current_farewell;
  auto& [bytes, size] = farewell_texts[spare];
  size =
      fmt::format_to_n(bytes.data(), bytes.size(), "\nsluice: interrupted. {}\n", printable(text)).out - bytes.data();
  current_farewell = spare;
}

}  // namespace sluice::remote
