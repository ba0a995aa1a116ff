sluice_library(telemetry sluice_base spdlog::spdlog)
