sluice_library(broker sluice_shard)
