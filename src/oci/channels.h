#pragma once

#include "oci/call.h"
#include "schema/selector.h"

namespace sluice::oci {

// The channelFilter parameter.
Selector channel_filter(const Call& call);

}  // namespace sluice::oci
