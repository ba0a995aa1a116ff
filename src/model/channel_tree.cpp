#include "model/channel_tree.h"

namespace sluice {

Path path_of(std::string_view channel, std::string_view separator) {
  Path path;
  std::size_t parent_bytes = 0;
  while (!separator.empty() && path.size() + 1 < channel_levels_max) {
    const std::size_t at = channel.find(separator, parent_bytes);
    if (at == std::string_view::npos) break;
    path.push_back({channel.substr(0, at + separator.size()), parent_bytes, true});
    parent_bytes = at + separator.size();
  }
  path.push_back({channel, parent_bytes, false});
  return path;
}

std::string_view branch_of(const Selector& selector, std::string_view separator) {
  const std::string_view text = selector.text();
  return text.substr(0, path_of(text, separator).back().parent_bytes);
}

}  // namespace sluice
