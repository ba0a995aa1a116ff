#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sluice::bench {

// Writes the bodies of one action's requests, in SQS's JSON protocol or its Query protocol.
class SqsBody {
 public:
  // `url` is as encode() gave it.
  SqsBody(bool query, std::string_view action, std::string_view url);

  static std::string encode(bool query, std::string_view text);

  // Discards all but the queue's URL.
  void restart();

  // The members that follow belong to a new entry of the batch.
  void begin_entry();

  // `value` is a number, or as encode() gave it.
  void add(std::string_view name, std::string_view value);

  std::string_view finish();

 private:
  bool query_;
  std::string entry_name_;
  std::string text_;
  std::size_t opening_bytes_;
  std::size_t entries_ = 0;
};

}  // namespace sluice::bench
