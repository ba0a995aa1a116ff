# Programs that only the benchmarks need. Nothing builds them unless they are named.
add_executable(ceiling EXCLUDE_FROM_ALL ceiling.cpp)
target_link_libraries(ceiling PRIVATE sluice_http mimalloc)

add_executable(micro EXCLUDE_FROM_ALL micro.cpp)
target_include_directories(micro PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(micro PRIVATE sluice_sqs benchmark mimalloc)
