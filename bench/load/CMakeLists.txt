sluice_library(bench sluice_auth CLI11::CLI11 PkgConfig::hiredis)
target_include_directories(sluice_bench PUBLIC ${PROJECT_SOURCE_DIR})
