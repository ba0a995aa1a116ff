#pragma once

#include <string_view>

#include "schema/format_level.h"
#include "schema/stored/catalog.pb.h"

// Keeps new features out of a cluster whose older nodes would ignore or misread them.

namespace sluice {

constexpr std::string_view upgrade_advice = ". Once every node runs this release, run `sluice cluster upgrade`";

// Each throws InvalidInput, naming the feature and the command, if `current` is too low for the feature.
void require_format_level(FormatLevel current, FormatLevel needed, std::string_view feature);
void require_format_level(FormatLevel current, const pb::QueueDefinition& queue);
void require_format_level(FormatLevel current, const pb::Rule& rule);

}  // namespace sluice
