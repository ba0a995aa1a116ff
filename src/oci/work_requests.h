#pragma once

#include <functional>
#include <string>

#include "oci/call.h"
#include "schema/oci.pb.h"

namespace sluice::oci {

struct WorkDone {
  QueueId queue;
  std::string compartment_id;
};

// Like any catalog edit, it may run on another thread, and more than once.
using Work = std::function<WorkDone(CatalogEdit&)>;

// Commits `work` together with its work request, so a client's first look finds it finished. Answers with its id.
Task<http::Response> do_work(Call& call, pb::OciWorkRequest::Operation operation, const Work& work);

}  // namespace sluice::oci
