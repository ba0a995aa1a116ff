sluice_library(server sluice_admin sluice_oci sluice_sns sluice_sqs tomlplusplus::tomlplusplus)
target_compile_definitions(sluice_server PUBLIC SLUICE_VERSION="${PROJECT_VERSION}")
