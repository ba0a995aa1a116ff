sluice_library(cli sluice_admin sluice_auth sluice_backup sluice_bench sluice_broker sluice_client sluice_cluster sluice_http sluice_metrics sluice_oci sluice_sqs sluice_stomp CLI11::CLI11 tomlplusplus::tomlplusplus)
target_compile_definitions(sluice_cli PUBLIC SLUICE_VERSION="${PROJECT_VERSION}")

add_executable(sluice main.cpp)
target_link_libraries(sluice PRIVATE sluice_cli)

# Requests are allocated on one thread and freed on another, which is slow in glibc. Sanitizers bring their own allocator.
if(NOT SLUICE_SANITIZE)
  target_link_libraries(sluice PRIVATE mimalloc)
endif()
