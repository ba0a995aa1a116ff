sluice_library(auth sluice_catalog sluice_http)
