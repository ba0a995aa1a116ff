sluice_library(admin sluice_auth sluice_broker sluice_cluster sluice_console sluice_http sluice_sqs Boost::json Boost::url)
sluice_embed(sluice_admin sluice_openapi_json ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
