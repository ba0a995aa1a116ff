#pragma once

#include <functional>
#include <map>
#include <string>

#include "api/oci/call.h"
#include "schema/stored/oci.pb.h"

namespace sluice::oci {

struct WorkDone {
  QueueId queue;
  std::string compartment_id;
  QueueId group = 0;
  std::map<std::string, std::string> remembered;  // Records to keep for as long as the work request.
  bool by_channel_grant = false;                  // The caller's grant is only on channels of the queue.
};

// Like any catalog edit, it may run on another thread, and more than once.
using Work = std::function<WorkDone(CatalogEdit&)>;

// Commits `work` together with its work request, so clients always see it finished. Responds with the request's id. A
// create that repeats a retry token does nothing, and gives the original response.
Task<http::Response> do_work(Call& call, pb::OciWorkRequest::Operation operation, const Work& work);

}  // namespace sluice::oci
