sluice_library(net sluice_async sluice_telemetry OpenSSL::SSL)
