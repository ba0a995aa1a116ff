#pragma once

#include <string_view>

namespace sluice::remote {

// While one exists, SIGINT and SIGTERM print its latest text on standard error before they end the process.
class Farewell {
 public:
  explicit Farewell(std::string_view text);
  Farewell(const Farewell&) = delete;
  Farewell& operator=(const Farewell&) = delete;
  ~Farewell();

  // Only the first 500 bytes or so are kept.
  void set(std::string_view text);

 private:
  void (*on_interrupt_)(int);
  void (*on_terminate_)(int);
};

}  // namespace sluice::remote
