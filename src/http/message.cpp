#include "http/message.h"

#include "base/text.h"

namespace sluice::http {

std::optional<std::string_view> Request::header(std::string_view name) const {
  for (const Header& candidate : headers) {
    if (candidate.name.size() == name.size() && equal_ignoring_case(candidate.name, name)) return candidate.value;
  }
  return std::nullopt;
}

std::string Request::origin() const {
  return std::string(peer.secure ? "https://" : "http://").append(header("Host").value_or(local_address));
}

}  // namespace sluice::http
