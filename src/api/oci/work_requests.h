#pragma once

#include <functional>
#include <map>
#include <string>

#include "oci/call.h"
#include "schema/oci.pb.h"

namespace sluice::oci {

struct WorkDone {
  QueueId queue;
  std::string compartment_id;
  QueueId group = 0;
  std::map<std::string, std::string> remembered;  // Records to keep for as long as the work request.
};

// Like any catalog edit, it may run on another thread, and more than once.
using Work = std::function<WorkDone(CatalogEdit&)>;

// Commits `work` together with its work request, so a client's first look finds it finished. Answers with its id.
// A create whose retry token is known does nothing, and answers as it did before.
Task<http::Response> do_work(Call& call, pb::OciWorkRequest::Operation operation, const Work& work);

}  // namespace sluice::oci
