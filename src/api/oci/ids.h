#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::oci {

enum class Resource { queue, consumer_group, work_request };

// OCIDs, such as ocid1.queue.oc1.<region>.<60 letters>. They are computed, not stored: the letters encode the
// installation's id and the resource's number, so every queue has one, whichever API created it.
class Ids {
 public:
  Ids(std::string_view installation, std::string_view region) : installation_(installation), region_(region) {}

  [[nodiscard]] std::string format(Resource resource, std::uint64_t number) const;

  // The primary group uses its queue's OCID.
  [[nodiscard]] std::string format_group(std::uint64_t queue, std::uint64_t group) const {
    return format(group == queue ? Resource::queue : Resource::consumer_group, group);
  }

  // Returns nullopt for another resource type or installation. Ignores the region, which can be reconfigured.
  [[nodiscard]] std::optional<std::uint64_t> parse(Resource resource, std::string_view ocid) const;

  // The compartment of queues created through other APIs.
  [[nodiscard]] std::string default_compartment() const;

 private:
  [[nodiscard]] std::string unique_part(std::uint64_t number) const;

  std::string_view installation_;
  std::string_view region_;
};

// Whether two OCIDs differ at most in their region.
bool same_resource(std::string_view left, std::string_view right);

}  // namespace sluice::oci
