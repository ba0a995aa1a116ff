#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct redisReader;

namespace sluice::bench {

// Appends one argument of a command.
void append_bulk_string(std::string& command, std::string_view text);

// What the load needs from the replies to one pipeline of commands.
struct RedisReplies {
  std::size_t count = 0;
  std::string error;  // The first error, if any.
  long long last_integer = 0;
  std::size_t entries = 0;  // The stream entries that XREADGROUP returned,
  std::string entry_ids;    // and their ids, as arguments for another command.
};

// Parses one connection's replies without building them in memory.
class RedisReader {
 public:
  RedisReader();
  RedisReader(const RedisReader&) = delete;
  RedisReader& operator=(const RedisReader&) = delete;

  // Forgets the earlier replies.
  void expect(std::size_t replies);

  // True once all the replies expected are whole.
  bool read(std::string_view bytes);

  [[nodiscard]] const RedisReplies& replies() const { return replies_; }

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  RedisReplies replies_;
  std::size_t expected_ = 0;
};

}  // namespace sluice::bench
