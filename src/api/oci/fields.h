#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/value.hpp>

#include "api/oci/error.h"
#include "api/oci/limits.h"

namespace sluice::oci {

namespace json = boost::json;

// Throws unless `value` is there and within the range.
std::uint32_t number_within(std::string_view name, std::optional<std::int64_t> value, Range range);

// Checked access to a JSON object of a request, which must outlive it. Null reads as absent. A wrong type or range
// throws an Error that gives the field's whole path.
class Fields {
 public:
  using TextPairs = std::vector<std::pair<std::string_view, std::string_view>>;

  explicit Fields(const json::value& value, std::string path = "");

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::optional<bool> flag(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> text(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> text(std::string_view name, Range characters) const;
  [[nodiscard]] std::optional<std::uint32_t> number(std::string_view name, Range range) const;
  [[nodiscard]] std::optional<Fields> object(std::string_view name) const;

  // An array of strings. Empty if absent.
  [[nodiscard]] std::vector<std::string_view> texts(std::string_view name, std::size_t count_max) const;

  // An array of up to batch_entries_max objects. Empty if absent.
  [[nodiscard]] std::vector<Fields> objects(std::string_view name) const;

  // Like objects(), but requires at least one.
  [[nodiscard]] std::vector<Fields> batch(std::string_view name) const;

  [[nodiscard]] std::string_view required_text(std::string_view name) const;
  [[nodiscard]] std::string_view required_text(std::string_view name, Range characters) const;
  [[nodiscard]] std::uint32_t required_number(std::string_view name, Range range) const;

  // Every member, sorted by name. Each must be a string with a name.
  [[nodiscard]] TextPairs text_members() const;

  [[nodiscard]] const json::object& members() const { return *members_; }
  [[nodiscard]] Error invalid(std::string_view name, std::string_view requirement) const;

 private:
  [[nodiscard]] const json::value* find(std::string_view name) const;
  [[nodiscard]] std::span<const json::value> array(std::string_view name, std::size_t count_max) const;
  [[nodiscard]] std::string path_of(std::string_view name) const;

  template <class T>
  T required(std::string_view name, std::optional<T> value) const {
    if (!value) throw missing_parameter(path_of(name));
    return *value;
  }

  const json::object* members_;
  std::string path_;
};

}  // namespace sluice::oci
