#include "store/roster.h"

#include <algorithm>

namespace sluice {

NodeId node_id_from(std::uint64_t random_number) {
  return (random_number >> 9 << 8) | (NodeId{newest_format_level} << 1);
}

FormatLevel format_level_of(NodeId id) {
  return id % 2 == 1 ? first_format_level : static_cast<FormatLevel>(id % 256 / 2);
}

const Member* ClusterView::find(NodeId id) const {
  const auto found = std::ranges::find(members, id, &Member::id);
  return found == members.end() ? nullptr : &*found;
}

}  // namespace sluice
