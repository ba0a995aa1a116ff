sluice_library(cli sluice_backup sluice_bench sluice_server CLI11::CLI11)

# Beast's client and CLI11 are slow to compile, so one file of remote/ reads each.
set_source_files_properties(remote/commands.cpp remote/connection.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(sluice main.cpp)
target_link_libraries(sluice PRIVATE sluice_cli)

# Requests are allocated on one thread and freed on another, which is slow in glibc. Sanitizers bring their own allocator.
if(NOT SLUICE_SANITIZE)
  target_link_libraries(sluice PRIVATE mimalloc)
  target_compile_definitions(sluice PRIVATE SLUICE_USES_MIMALLOC)
endif()
