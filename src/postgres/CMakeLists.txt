sluice_library(postgres sluice_store PkgConfig::libpq)
