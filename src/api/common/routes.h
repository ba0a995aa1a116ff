#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "http/query.h"

namespace sluice::api {

// Returns the decoded segments that match the pattern's * wildcards, or nullopt if the path does not match. A stray %
// is taken literally, because OCI's Node SDK does not encode it.
inline std::optional<std::vector<std::string>> match_path(std::string_view pattern, std::string_view path) {
  if (std::ranges::count(pattern, '/') != std::ranges::count(path, '/')) return std::nullopt;
  std::vector<std::string> arguments;
  while (!pattern.empty()) {
    const std::string_view expected = take_piece(pattern, '/');
    const std::string_view segment = take_piece(path, '/');
    if (segment.empty() || (expected != "*" && expected != segment)) return std::nullopt;
    if (expected == "*") arguments.push_back(http::decode_path_text(segment).value_or(std::string(segment)));
  }
  return arguments;
}

template <class Route>
struct Match {
  const Route* route = nullptr;
  std::vector<std::string> arguments;
  bool wrong_method = false;  // There is no route, but the path has one for another method.
};

// A Route has a `method` and a `pattern`.
template <class Route>
Match<Route> find_route(std::span<const Route> routes, std::string_view method, std::string_view path) {
  for (const Route& route : routes) {
    if (route.method != method) continue;
    if (auto arguments = match_path(route.pattern, path)) return {&route, std::move(*arguments)};
  }
  const auto fits = [&](const Route& route) { return match_path(route.pattern, path).has_value(); };
  return {.wrong_method = std::ranges::any_of(routes, fits)};
}

}  // namespace sluice::api
