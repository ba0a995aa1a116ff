sluice_library(oci sluice_api_common)
