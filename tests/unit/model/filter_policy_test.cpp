// Properties of filter policies, over random policies and messages. The client tests have an example of each rule.

#include "model/filter_policy.h"

#include <array>
#include <list>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fnmatch.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "model/filter_index.h"
#include "model/invalid_input.h"

namespace sluice {
namespace {

namespace json = boost::json;

constexpr int filter_cases = 1500;

bool body_matches(const json::value& policy, const json::value& body) {
  return FilterPolicy(json::serialize(policy), FilterPolicy::Scope::body)
      .matches(filtered_body(json::serialize(body)).value());
}

json::object only(std::string_view key, const json::value& value) {
  json::object object;
  object[key] = value;
  return object;
}

json::array list_of(const json::value& value) { return json::array(1, value); }

// Its few keys and values make matches common.
class FilterPolicies : public testing::Test {
 protected:
  template <class Item, std::size_t Count>
  Item any_of(const std::array<Item, Count>& items) {
    return items[random.below(Count)];
  }

  const char* key() { return any_of(std::array{"a", "b", "c"}); }

  json::value scalar() {
    return json::parse(any_of(
        std::array{R"("x")", R"("xy")", R"("X")", R"("")", R"("5")", "5", "5.0", "-0.0", "0", "7", "true", "null"}));
  }

  json::value alternative() {
    if (random.below(2) == 0) return scalar();
    return json::parse(
        any_of(std::array{R"({"prefix":"x"})", R"({"suffix":"y"})", R"({"equals-ignore-case":"x"})",
                          R"({"wildcard":"x*"})", R"({"anything-but":["x",5]})", R"({"numeric":["=",5]})",
                          R"({"numeric":[">",0,"<=",5]})", R"({"exists":true})", R"({"exists":false})"}));
  }

  // Of at most two keys, so that two together are within the limit.
  json::object policy() {
    const auto leaf = [this] {
      return only(key(), random.below(2) == 0 ? list_of(alternative()) : json::array{alternative(), alternative()});
    };
    switch (random.below(4)) {
      case 0: return only(key(), leaf());
      case 1: return only("$or", json::array{leaf(), leaf()});
      case 2: {
        json::object both = leaf();
        for (const auto& member : leaf()) both[member.key()] = member.value();
        return both;
      }
      default: return leaf();
    }
  }

  json::value value(int depth) {
    const std::uint64_t kind = depth == 0 ? 0 : random.below(4);
    if (kind < 2) return scalar();
    if (kind == 2) return body(depth - 1);
    json::array elements;
    for (std::uint64_t left = random.below(3); left > 0; --left) elements.push_back(value(depth - 1));
    return elements;
  }

  json::object body(int depth = 2) {
    json::object members;
    for (std::uint64_t left = random.below(4); left > 0; --left) members[key()] = value(depth);
    return members;
  }

  std::string text_of(std::string_view letters, std::uint64_t length_max) {
    std::string text(random.below(length_max + 1), ' ');
    for (char& letter : text) letter = letters[random.below(letters.size())];
    return text;
  }

  Random random{1};
};

TEST_F(FilterPolicies, TheIndexFindsWhatTryingEachFinds) {
  std::list<FilterPolicy> policies;
  std::vector<FilterIndex::Entry> entries;
  entries.reserve(300);
  for (std::uint32_t id = 0; id < 300; ++id)
    entries.push_back({&policies.emplace_back(json::serialize(policy()), FilterPolicy::Scope::body), id});
  const FilterIndex index(entries);
  for (int round = 0; round < 300; ++round) {
    const json::object document = body();
    std::vector<std::uint32_t> expected;
    for (const FilterIndex::Entry& entry : entries) {
      if (entry.policy->matches(document)) expected.push_back(entry.id);
    }
    std::vector<std::uint32_t> found;
    index.find_matches(document, found);
    std::ranges::sort(found);
    ASSERT_EQ(found, expected) << document;
    ASSERT_FALSE(found.empty());
  }
}

TEST_F(FilterPolicies, OrIsEitherAndSiblingsAreBoth) {
  int matches = 0;
  for (int round = 0; round < filter_cases; ++round) {
    const json::object left = policy();
    const json::object right = policy();
    const json::object document = body();
    const bool is_left = body_matches(left, document);
    const bool is_right = body_matches(right, document);
    ASSERT_EQ(body_matches(only("$or", json::array{left, right}), document), is_left || is_right);
    json::object both = left;
    both.insert(right.begin(), right.end());
    if (both.size() == left.size() + right.size()) {
      ASSERT_EQ(body_matches(both, document), is_left && is_right);
    }
    matches += is_left;
  }
  EXPECT_GT(matches, filter_cases / 10);
}

TEST_F(FilterPolicies, ADottedKeyIsANestedOneOnEitherSide) {
  for (int round = 0; round < filter_cases; ++round) {
    const json::array alternatives = list_of(alternative());
    const json::value held = value(1);
    const bool expected = body_matches(only("b", alternatives), only("b", held));
    for (const json::object& policy : {only("a.b", alternatives), only("a", only("b", alternatives))}) {
      for (const json::object& document :
           {only("a.b", held), only("a", only("b", held)), only("a", list_of(only("b", held)))})
        ASSERT_EQ(body_matches(policy, document), expected) << policy << document;
    }
  }
}

TEST_F(FilterPolicies, AnythingButIsTheOppositeOnAValueThatIsPresent) {
  for (int round = 0; round < filter_cases; ++round) {
    const json::value wanted = random.below(2) == 0 ? scalar() : json::value(only("prefix", "x"));
    if (wanted.is_bool() || wanted.is_null()) continue;
    const json::object but = only("a", list_of(only("anything-but", wanted)));
    const json::object document = only("a", scalar());
    ASSERT_NE(body_matches(but, document), body_matches(only("a", list_of(wanted)), document)) << but << document;
    ASSERT_FALSE(body_matches(but, only("b", scalar())));
  }
}

TEST_F(FilterPolicies, AWildcardMatchesAsAShellPatternDoes) {
  for (int round = 0; round < 5 * filter_cases; ++round) {
    const std::string pattern = text_of("aab**", 5);
    if (pattern.find("**") != std::string::npos) continue;
    const std::string text = text_of("aab", 6);
    ASSERT_EQ(body_matches(only("a", list_of(only("wildcard", pattern.c_str()))), only("a", text.c_str())),
              fnmatch(pattern.c_str(), text.c_str(), 0) == 0)
        << pattern << " on " << text;
  }
}

TEST_F(FilterPolicies, ADamagedPolicyIsReadOrRefusedWithAReason) {
  int refused = 0;
  for (int round = 0; round < filter_cases; ++round) {
    std::string text = json::serialize(policy());
    text.replace(random.below(text.size()), random.below(3), text_of(R"([]{}",:*\.0x)", 2));
    try {
      static_cast<void>(FilterPolicy(text, FilterPolicy::Scope::body).matches(body()));
    } catch (const InvalidInput& invalid) {
      ASSERT_THAT(invalid.what(), testing::StartsWith("Invalid parameter: FilterPolicy: "));
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(filter_cases)));
}

TEST(FilteredBody, ManyDotsInAKeyCostNoMoreThanTheDepthAllowed) {
  std::string key = "a";
  for (int dots = 0; dots < 100'000; ++dots) key += ".a";
  EXPECT_TRUE(body_matches(json::parse(R"({"a":{"a":{"b":[{"exists":false}]}}})"), only(key, 1)));
  EXPECT_THROW(FilterPolicy(json::serialize(only(key, list_of(1))), FilterPolicy::Scope::body), InvalidInput);
}

}  // namespace
}  // namespace sluice
