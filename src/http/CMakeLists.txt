sluice_library(http sluice_runtime OpenSSL::SSL)
