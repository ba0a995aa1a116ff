sluice_library(model sluice_http sluice_schema absl::flat_hash_map)
