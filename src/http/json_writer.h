#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <boost/json/value.hpp>

namespace sluice::http {

// A streaming writer with the same output as boost::json::serialize. It inserts the commas itself. Message bodies make
// up most of a response, so strings are scanned and copied in blocks.
class JsonWriter {
 public:
  // Makes room for this many more bytes. Callers need not use it: it only avoids reallocation.
  void reserve(std::size_t bytes) {
    if (text_.size() - used_ < bytes) text_.resize(std::max(used_ + bytes, 2 * text_.size()));
  }

  // `bracket` is '{' or '['.
  void open(char bracket) { put(bracket, std::exchange(after_value_, false)); }

  void close(char bracket) {
    put(bracket, false);
    after_value_ = true;
  }

  void key(std::string_view name);
  void string(std::string_view text);
  void value(const boost::json::value& value);
  void value(const boost::json::object& object);

  // Writes a string member without escaping, so neither the name nor the text may need any.
  void plain_member(std::string_view name, std::string_view text);

  std::string finish();

 private:
  void put(char mark, bool comma_first) {
    reserve(2);
    if (comma_first) text_[used_++] = ',';
    text_[used_++] = mark;
  }

  // The caller must have reserved the space.
  void copy(std::string_view bytes) { used_ += bytes.copy(&text_[used_], bytes.size()); }

  std::string text_;
  std::size_t used_ = 0;
  bool after_value_ = false;
};

template <class Tree>
std::string to_json_text(const Tree& tree) {
  JsonWriter writer;
  writer.value(tree);
  return writer.finish();
}

}  // namespace sluice::http
