#include "model/channel_set.h"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

namespace sluice {
namespace {

std::vector<Selector> selectors(std::initializer_list<std::string_view> texts) {
  std::vector<Selector> parsed;
  for (const std::string_view text : texts) parsed.push_back(parse_selector(text));
  return parsed;
}

// Every text of these letters up to that length, the empty one first.
std::vector<std::string> all_texts(std::string_view letters, std::size_t length) {
  std::vector<std::string> texts(1);
  for (std::size_t at = 0; texts[at].size() < length; ++at) {
    for (const char letter : letters) texts.push_back(texts[at] + letter);
  }
  return texts;
}

bool any_matches(const std::vector<Selector>& some, std::string_view channel) {
  return std::ranges::any_of(some, [&](const Selector& selector) { return matches(selector, channel); });
}

TEST(ChannelSet, AgreesWithAskingOfEachChannel) {
  // No selector has a c, so that a prefix always matches more than the longer selectors under it.
  const std::vector<std::string> channels = all_texts("abc", 3);
  std::vector<Selector> choices;
  for (const std::string& text : all_texts("ab", 2)) {
    choices.push_back(parse_selector(text));
    choices.push_back(parse_selector(text + '*'));
  }
  std::mt19937_64 random{1};
  const auto draw = [&] {
    std::vector<Selector> some(random() % 4);
    for (Selector& one : some) one = choices[1 + random() % (choices.size() - 1)];  // The first is the whole queue.
    return some;
  };
  for (int round = 0; round < 500; ++round) {
    const std::vector<Selector> granted = draw();
    const std::vector<Selector> denied = draw();
    const ChannelSet set(granted, denied);
    for (const Selector& selector : choices) {
      bool all = true;
      bool any = false;
      for (const std::string& channel : channels) {
        if (!matches(selector, channel)) continue;
        const bool permitted = (granted.empty() || any_matches(granted, channel)) && !any_matches(denied, channel);
        ASSERT_EQ(set.has(channel), permitted) << round << ' ' << channel;
        all = all && permitted;
        any = any || permitted;
      }
      ASSERT_EQ(set.has_all(selector), all) << round << ' ' << to_string(selector);
      ASSERT_EQ(set.has_any(selector), any) << round << ' ' << to_string(selector);
    }
  }
}

TEST(ChannelSet, KeepsOnlyTheWidestGrantsSoThatNothingIsCountedTwice) {
  const ChannelSet set(selectors({"b", "a/1", "a/", "a/*", "a/eu/*", "b", "a"}), {});
  std::vector<std::string> kept;
  for (const Selector& grant : set.granted()) kept.push_back(to_string(grant));
  EXPECT_EQ(kept, (std::vector<std::string>{"a", "a/*", "b"}));
}

// Hashes of these are stored.
TEST(ChannelSet, ScopesIdsToTheGrantAroundTheChannel) {
  const ChannelSet set(selectors({"a/*", "a/eu/*", "b"}), {});
  EXPECT_EQ(set.id_scope(exact_selector("a/eu/1")), "\na/*");
  EXPECT_EQ(set.id_scope(exact_selector("b")), "\nb");
  EXPECT_EQ(ChannelSet().id_scope(exact_selector("b")), "");
}

}  // namespace
}  // namespace sluice
