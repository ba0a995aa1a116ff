sluice_library(broker sluice_engine sluice_store PkgConfig::xxhash)
