#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::http {

struct Parameter {
  std::string_view name;
  std::string_view value;
};

// Splits a query string or a form, and leaves each part encoded. A URL parser would refuse the raw spaces and braces
// that hand-written forms and OCI's Node SDK send.
std::vector<Parameter> split_query(std::string_view query);

// These return nullopt if a % lacks its two hex digits. In a query, but not in a path, + stands for a space.
std::optional<std::string> decode_query_text(std::string_view text);
std::optional<std::string> decode_path_text(std::string_view text);

}  // namespace sluice::http
