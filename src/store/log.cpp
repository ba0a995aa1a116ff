#include "store/log.h"

namespace sluice {

BodiesRead Log::read_bodies(std::span<const BodyPlace> places) {
  BodiesRead read(places.size());
  for (std::size_t at = 0; at < places.size(); ++at) {
    try {
      read.bodies[at] = read_body(places[at]);
    } catch (const StoreDamaged&) {
      read.bodies[at].emplace();
    } catch (const StoreError& error) {
      read.error = error.what();
      break;  // A failing disk may take long over each.
    }
  }
  return read;
}

}  // namespace sluice
