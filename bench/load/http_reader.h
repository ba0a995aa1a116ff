#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace sluice::bench {

struct HttpResponse {
  int status = 0;
  bool keep_alive = true;
  std::string body;
};

// Parses one connection's responses, one after another, and keeps no header.
class HttpReader {
 public:
  HttpReader();
  ~HttpReader();

  // Returns null until the response is complete. The result is valid until the next call.
  const HttpResponse* read(std::string_view bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sluice::bench
