#pragma once

#include <string>

#include "bench/load.h"
#include "bench/plan.h"

namespace sluice::bench {

std::string text_report(const Plan& plan, const Measurement& measurement);
std::string json_report(const Plan& plan, const Measurement& measurement);

}  // namespace sluice::bench
