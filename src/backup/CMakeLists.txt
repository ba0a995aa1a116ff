sluice_library(backup sluice_shard)
