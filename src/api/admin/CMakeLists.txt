sluice_library(admin sluice_aws sluice_cluster sluice_console)
sluice_embed(sluice_admin sluice_openapi_json ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
