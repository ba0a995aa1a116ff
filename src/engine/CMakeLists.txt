sluice_library(engine sluice_schema absl::btree absl::flat_hash_map absl::inlined_vector)
