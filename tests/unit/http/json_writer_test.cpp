#include "http/json_writer.h"

#include <cstdint>
#include <string>

#include <boost/json/serialize.hpp>
#include <gtest/gtest.h>

#include "base/random.h"

namespace sluice::http {
namespace {

namespace json = boost::json;

// From plain text with a rare escape to nothing but escapes.
std::string random_text(Random& random) {
  std::string text(random.below(random.below(2) == 0 ? 20 : 300), 'a');
  const std::uint64_t rarity = 1 + random.below(200);
  for (char& byte : text) {
    if (random.below(rarity) == 0) byte = static_cast<char>(random.below(2) == 0 ? random.below(0x23) : random.next());
  }
  return text;
}

json::value random_value(Random& random, int depth) {
  switch (random.below(depth == 0 ? 4 : 6)) {
    case 0: return static_cast<std::int64_t>(random.next());
    case 1: return random.below(2) == 0 ? json::value() : json::value(true);
    case 2: return -1.0 / static_cast<double>(1 + random.below(1000));
    case 3: return json::string(random_text(random));
    case 4: {
      json::array array(random.below(4));
      for (json::value& element : array) element = random_value(random, depth - 1);
      return array;
    }
    default: {
      json::object object;
      for (std::uint64_t left = random.below(4); left > 0; --left) {
        const std::string name = random_text(random);
        object[name] = random_value(random, depth - 1);
      }
      return object;
    }
  }
}

TEST(JsonWriter, WritesWhatTheLibraryWould) {
  Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const json::value value = random_value(random, 3);
    ASSERT_EQ(to_json_text(value), json::serialize(value));
  }
}

TEST(JsonWriter, PlainMembersMixWithOthers) {
  JsonWriter writer;
  writer.open('{');
  writer.plain_member("a", "1");
  writer.key("b");
  writer.string("\\");
  writer.plain_member("c", "");
  writer.close('}');
  EXPECT_EQ(writer.finish(), R"({"a":"1","b":"\\","c":""})");
}

}  // namespace
}  // namespace sluice::http
