#pragma once

#include <memory>
#include <string>

#include "store/scanner.h"

namespace sluice::postgres {

// Reads every log as it was at one moment during this call. It needs only the right to read.
// Throws StoreError unless the URL names a cluster's database that this build can read.
std::unique_ptr<StoreScanner> scan_database(const std::string& url);

}  // namespace sluice::postgres
