sluice_library(store sluice_async sluice_crypto sluice_schema sluice_telemetry PkgConfig::libpq PkgConfig::xxhash)

include(CheckLibraryExists)
check_library_exists(xxhash XXH3_64bits_withSeed_dispatch "" xxhash_dispatches)
if(xxhash_dispatches)
  target_compile_definitions(sluice_store PRIVATE SLUICE_XXHASH_DISPATCH)
endif()
