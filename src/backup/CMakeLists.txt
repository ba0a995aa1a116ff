sluice_library(backup sluice_broker)
