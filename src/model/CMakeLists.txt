sluice_library(model sluice_schema)
