#pragma once

#include <span>
#include <string>
#include <string_view>

#include "store/postgres/connection.h"

// How to read the tables that hold a log's frames, for a node and for a backup alike.

namespace sluice::postgres {

// As it is written in a statement.
std::string segment_table(std::string_view log, SegmentId segment);

// A frame header's own checksum, which covers those of the facts and bodies.
std::uint64_t hash_of_header(std::string_view header);

// Fills in `read`, which has an entry for each place, in few statements. Throws what `run` throws.
void select_bodies(std::string_view log, std::span<const BodyPlace> places, RunStatement run, BodiesRead& read);

}  // namespace sluice::postgres
