sluice_library(aws sluice_api_common)
