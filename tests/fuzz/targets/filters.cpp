// A consumer group's filter, then the value of the attribute that it is tried on.

#include "base/check.h"
#include "model/filter.h"
#include "pieces.h"
#include "target.h"

using namespace sluice;

namespace {

void fuzz_filters(std::string_view input) {
  const std::vector<std::string> pieces = split_pieces(input);
  pb::Body body;
  pb::Attribute& attribute = *body.add_attributes();
  attribute.set_name("a");
  attribute.set_type("String");
  attribute.set_value(pieces.back());
  try {
    const Filter filter = parse_filter(pieces.front());
    const Filter opposite{.kind = Filter::Kind::none_of, .parts = {filter}};
    require(filter.matches(body) != opposite.matches(body));
  } catch (const FilterError& error) {
    require(*error.what() != '\0');
  }
}

const FuzzTarget filters_target("filters", fuzz_filters);

}  // namespace
