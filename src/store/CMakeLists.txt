sluice_library(store sluice_base PkgConfig::xxhash)
