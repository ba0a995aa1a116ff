#include "model/selector.h"

namespace sluice {

Selector parse_selector(std::string_view text) {
  if (text.empty()) return {};
  if (!text.ends_with('*')) return exact_selector(text);
  Selector selector;
  selector.set_kind(Selector::PREFIX);
  selector.set_text(text.data(), text.size() - 1);
  return selector;
}

Selector exact_selector(std::string_view channel) {
  Selector selector;
  selector.set_kind(Selector::EXACT);
  selector.set_text(channel.data(), channel.size());
  return selector;
}

std::string to_string(const Selector& selector) {
  return selector.kind() == Selector::PREFIX ? selector.text() + '*' : selector.text();
}

bool matches(const Selector& selector, std::string_view channel) {
  if (selector.kind() == Selector::EXACT) return channel == selector.text();
  if (selector.kind() == Selector::PREFIX) return !channel.empty() && channel.starts_with(selector.text());
  return true;
}

bool encloses(const Selector& outer, const Selector& inner) {
  if (inner.kind() == Selector::EXACT || outer.kind() == Selector::ANY) return matches(outer, inner.text());
  return inner.kind() == Selector::PREFIX && outer.kind() == Selector::PREFIX && inner.text().starts_with(outer.text());
}

}  // namespace sluice
