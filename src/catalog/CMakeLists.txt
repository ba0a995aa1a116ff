sluice_library(catalog sluice_async sluice_model sluice_store absl::flat_hash_map)
