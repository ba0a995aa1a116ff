#include "sqs/tags.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/text.h"
#include "sqs/actions.h"
#include "sqs/characters.h"
#include "sqs/definition.h"
#include "sqs/errors.h"
#include "sqs/input.h"

namespace sluice::sqs {
namespace {

constexpr std::size_t tags_max = 50;
constexpr std::size_t tag_key_characters_max = 128;
constexpr std::size_t tag_value_characters_max = 256;

void check_tag_text(std::string_view text, std::size_t characters_max) {
  if (count_characters(text) > characters_max) {
    throw invalid_parameter("Tags", text, "A key may have at most 128 characters, and a value 256.");
  }
  if (!has_tag_characters(text)) {
    throw invalid_parameter("Tags", text, "A tag may have only letters, digits, white space and _ . : / = + - @");
  }
}

void check_tag(std::string_view key, std::string_view value) {
  if (key.empty() || equal_ignoring_case(key.substr(0, 4), "aws:")) {
    throw invalid_parameter("Tags", key, "A key must not be empty, or start with aws:, which is reserved.");
  }
  check_tag_text(key, tag_key_characters_max);
  check_tag_text(value, tag_value_characters_max);
}

}  // namespace

void write_tags(const json::object& tags, pb::QueueDefinition& definition) {
  for (const auto& tag : tags) {
    check_tag(tag.key(), text_of(tag.value()));
    auto& stored = *definition.mutable_sqs()->mutable_tags();
    stored[std::string(tag.key())] = text_of(tag.value());
    if (stored.size() > tags_max) {
      throw Error(errors::invalid_parameter_value, "Too many tags: a queue may have at most {}.", tags_max);
    }
  }
}

bool has_tags(const pb::QueueDefinition& definition, const json::object& tags) {
  const auto& stored = definition.sqs().tags();
  return std::ranges::all_of(tags, [&](const json::key_value_pair& tag) {
    const auto found = stored.find(std::string(tag.key()));
    return found != stored.end() && found->second == text_of(tag.value());
  });
}

Task<json::object> tag_queue(const Call& call, const json::object& input) {
  const json::object& tags = map_member(input, "Tags");
  if (tags.empty()) throw missing_parameter("Tags");
  const Address address = resolve_queue_url(call, input);
  DefinitionChange add = [&](pb::QueueDefinition& definition) { write_tags(tags, definition); };
  co_await change_definition(call, address, std::move(add));
  co_return call.new_object();
}

Task<json::object> untag_queue(const Call& call, const json::object& input) {
  const json::array& keys = required_list(input, "TagKeys");
  const Address address = resolve_queue_url(call, input);
  DefinitionChange remove = [&](pb::QueueDefinition& definition) {
    for (const json::value& key : keys) definition.mutable_sqs()->mutable_tags()->erase(std::string(text_of(key)));
  };
  co_await change_definition(call, address, std::move(remove));
  co_return call.new_object();
}

Task<json::object> list_queue_tags(const Call& call, const json::object& input) {
  const QueuePtr queue = resolve_queue_url(call, input).queue;
  const auto& stored = queue->definition().sqs().tags();
  const std::map<std::string, std::string> sorted(stored.begin(), stored.end());
  json::object output = call.new_object();
  if (sorted.empty()) co_return output;
  json::object& listed = output["Tags"].emplace_object();
  for (const auto& [key, value] : sorted) listed.emplace(key, value);
  co_return output;
}

}  // namespace sluice::sqs
