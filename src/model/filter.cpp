#include "model/filter.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace sluice {
namespace {

template <class Value>
bool compares(Filter::Kind kind, const Value& value, const Value& operand) {
  using enum Filter::Kind;
  if (value < operand) return kind == unequal || kind == less || kind == at_most;
  if (value > operand) return kind == unequal || kind == greater || kind == at_least;
  return kind == equal || kind == at_most || kind == at_least;
}

bool value_passes(const Filter& test, std::string_view value) {
  if (const auto* operand = std::get_if<Filter::Number>(&test.operand)) {
    const auto number = parse_number<Filter::Number>(value);
    return number && std::isfinite(*number) && compares(test.kind, *number, *operand);
  }
  const std::string_view operand = std::get<std::string>(test.operand);
  if (test.kind == Filter::Kind::has_prefix) return value.starts_with(operand);
  if (test.kind == Filter::Kind::has_suffix) return value.ends_with(operand);
  return compares(test.kind, value, operand);
}

}  // namespace

bool Filter::matches(const pb::Body& body) const {
  const auto holds = [&](const Filter& part) { return part.matches(body); };
  if (kind == Kind::all_of) return std::ranges::all_of(parts, holds);
  if (kind == Kind::any_of) return std::ranges::any_of(parts, holds);
  if (kind == Kind::none_of) return std::ranges::none_of(parts, holds);

  const auto attribute = std::partition_point(body.attributes().begin(), body.attributes().end(),
                                              [&](const pb::Attribute& candidate) { return candidate.name() < key; });
  if (attribute == body.attributes().end() || attribute->name() != key) return false;
  if (kind == Kind::present) return true;
  if (attribute->type().starts_with("Binary")) return value_passes(*this, to_base64(attribute->value()));
  return value_passes(*this, attribute->value());
}

}  // namespace sluice
