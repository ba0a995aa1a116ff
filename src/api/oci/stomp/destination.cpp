#include "api/oci/stomp/destination.h"

#include <utility>

#include <fmt/format.h>

#include "api/oci/error.h"
#include "base/utf8.h"

namespace sluice::stomp {

Destination read_destination(const Frame& frame, const Catalog& catalog) {
  const std::string_view text = frame.required_header("destination");
  const std::string_view ocid = text.substr(0, text.find('/'));
  const oci::Ids ids(catalog.installation().id(), {});
  return {std::string(ocid), oci::find_address(catalog, ids, ocid),
          std::string(ocid == text ? "" : text.substr(ocid.size() + 1))};
}

Publication read_publication(Frame send, const Catalog& catalog, const auth::Caller& caller) {
  for (const auto& [name, value] : send.headers) {
    if (name != "destination" && name != "receipt" && name != "content-length" && name != "content-type") {
      throw ProtocolError(fmt::format("SEND does not take the header {}.", name));
    }
  }
  Destination destination = read_destination(send, catalog);
  const ChannelSet permitted = caller.require(auth::sending.on_any_channel(), *destination.address.queue);
  caller.require_channel(auth::sending, permitted, destination.channel);
  Publication publication{oci::target_at(destination.address, "destination")};
  if (!oci::is_channel_id(destination.channel)) {
    throw oci::invalid_parameter("The destination's channel", oci::channel_id_requirement);
  }
  if (const std::size_t limit = publication.queue->settings().message_bytes_max(); send.body.size() > limit) {
    throw ProtocolError(
        fmt::format("The body has {} bytes, and this queue takes at most {}.", send.body.size(), limit));
  }
  if (!is_utf8(send.body)) throw ProtocolError("The body is not UTF-8 text.");
  if (const auth::Key* key = caller.key()) publication.message.body.set_sender(key->id);
  publication.message.channel = std::move(destination.channel);
  publication.message.body.set_text(std::move(send.body));
  return publication;
}

}  // namespace sluice::stomp
