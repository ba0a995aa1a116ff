sluice_library(model sluice_crypto sluice_http sluice_schema absl::flat_hash_map)
