# Only this file, since the rest of its folder takes long to compile and is tested through real clients.
sluice_test(cluster sluice_store)
target_sources(cluster_test PRIVATE ${PROJECT_SOURCE_DIR}/src/cluster/membership/placement.cpp)
