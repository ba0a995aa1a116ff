#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <boost/json/value.hpp>

#include "base/md5_lanes.h"
#include "base/text.h"
#include "http/message.h"

namespace sluice::sqs {

// Spells an action's output in the request's protocol, one member after another. If the action throws, it is dropped.
class Result {
 public:
  virtual ~Result() = default;

  // A hint of how many more bytes will come.
  virtual void reserve(std::size_t bytes) = 0;

  virtual void add_text(std::string_view name, std::string_view text) = 0;
  virtual void add_tree(std::string_view name, const boost::json::value& value) = 0;

  // A text of our own making, which no protocol escapes.
  virtual void add_plain(std::string_view name, std::string_view text) = 0;

  // A raw MD5, unless it is empty.
  void add_digest(std::string_view name, std::string_view digest) {
    if (digest.size() != sizeof(Md5Digest)) return;
    std::array<char, 2 * sizeof(Md5Digest)> hex;
    add_plain(name, {hex.data(), write_hex(digest, hex.data())});
  }

  // The members between these two are an entry of the list. A list's entries come together, and hold no entries.
  virtual void begin_entry(std::string_view list) = 0;
  virtual void end_entry() = 0;

  virtual http::Response finish() = 0;
};

}  // namespace sluice::sqs
