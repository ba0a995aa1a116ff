#pragma once

#include <string>

#include "schema/format_level.h"

namespace sluice::cluster {

// Raises the cluster in this database to the newest format level, and returns the previous level. Blocks until the live
// nodes have seen the change. Throws std::runtime_error, and changes nothing, if a node of an older release is running.
FormatLevel upgrade_cluster(const std::string& url);

}  // namespace sluice::cluster
