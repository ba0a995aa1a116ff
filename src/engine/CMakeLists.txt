sluice_library(engine sluice_model absl::btree absl::flat_hash_map absl::flat_hash_set absl::inlined_vector)
