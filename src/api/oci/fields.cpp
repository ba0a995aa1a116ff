#include "api/oci/fields.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/utf8.h"

namespace sluice::oci {

std::uint32_t number_within(std::string_view name, std::optional<std::int64_t> value, Range range) {
  if (!value || *value < range.min || *value > range.max) {
    throw invalid_parameter(name, fmt::format("must be a whole number from {} to {}", range.min, range.max));
  }
  return static_cast<std::uint32_t>(*value);
}

Fields::Fields(const json::value& value, std::string path) : members_(value.if_object()), path_(std::move(path)) {
  if (!members_) throw invalid_parameter(path_.empty() ? "The request's body" : path_, "must be a JSON object");
}

const json::value* Fields::find(std::string_view name) const {
  const json::value* value = members_->if_contains(name);
  return value && !value->is_null() ? value : nullptr;
}

std::string Fields::path_of(std::string_view name) const {
  return path_.empty() ? std::string(name) : fmt::format("{}.{}", path_, name);
}

Error Fields::invalid(std::string_view name, std::string_view requirement) const {
  return invalid_parameter(path_of(name), requirement);
}

std::optional<bool> Fields::flag(std::string_view name) const {
  const json::value* value = find(name);
  if (!value) return std::nullopt;
  if (!value->is_bool()) throw invalid(name, "must be true or false");
  return value->get_bool();
}

std::optional<std::string_view> Fields::text(std::string_view name) const {
  const json::value* value = find(name);
  if (!value) return std::nullopt;
  if (!value->is_string()) throw invalid(name, "must be a string");
  return std::string_view(value->get_string());
}

std::optional<std::string_view> Fields::text(std::string_view name, Range characters) const {
  const std::optional<std::string_view> value = text(name);
  if (!value) return std::nullopt;
  if (const auto length = count_characters(*value); length < characters.min || length > characters.max) {
    throw invalid(name, fmt::format("must have {} to {} characters", characters.min, characters.max));
  }
  return value;
}

std::optional<std::uint32_t> Fields::number(std::string_view name, Range range) const {
  const json::value* value = find(name);
  if (!value) return std::nullopt;
  boost::system::error_code not_whole;
  const auto whole = value->to_number<std::int64_t>(not_whole);
  return number_within(path_of(name), not_whole ? std::nullopt : std::optional(whole), range);
}

std::optional<Fields> Fields::object(std::string_view name) const {
  const json::value* value = find(name);
  if (!value) return std::nullopt;
  return Fields(*value, path_of(name));
}

std::span<const json::value> Fields::array(std::string_view name, std::size_t count_max) const {
  const json::value* value = find(name);
  if (!value) return {};
  if (!value->is_array()) throw invalid(name, "must be an array");
  const json::array& entries = value->get_array();
  if (entries.size() > count_max) {
    throw invalid(name, fmt::format("has {} entries, and may have at most {}", entries.size(), count_max));
  }
  return {entries.data(), entries.size()};
}

std::vector<std::string_view> Fields::texts(std::string_view name, std::size_t count_max) const {
  std::vector<std::string_view> entries;
  for (const json::value& entry : array(name, count_max)) {
    if (!entry.is_string()) throw invalid(name, "must hold only strings");
    entries.emplace_back(entry.get_string());
  }
  return entries;
}

std::vector<Fields> Fields::objects(std::string_view name) const {
  const std::span<const json::value> values = array(name, batch_entries_max);
  std::vector<Fields> entries;
  entries.reserve(values.size());
  for (const json::value& entry : values) {
    entries.emplace_back(entry, fmt::format("{}[{}]", path_of(name), entries.size()));
  }
  return entries;
}

std::vector<Fields> Fields::batch(std::string_view name) const {
  if (!find(name)) throw missing_parameter(path_of(name));
  std::vector<Fields> entries = objects(name);
  if (entries.empty()) throw invalid(name, "must have at least one entry");
  return entries;
}

std::string_view Fields::required_text(std::string_view name) const { return required(name, text(name)); }

std::string_view Fields::required_text(std::string_view name, Range characters) const {
  return required(name, text(name, characters));
}

std::uint32_t Fields::required_number(std::string_view name, Range range) const {
  return required(name, number(name, range));
}

Fields::TextPairs Fields::text_members() const {
  TextPairs pairs;
  for (const auto& member : *members_) {
    if (member.key().empty()) throw invalid_parameter(path_, "must not have an empty key");
    if (const auto value = text(member.key())) pairs.emplace_back(member.key(), *value);
  }
  std::ranges::sort(pairs);
  return pairs;
}

}  // namespace sluice::oci
