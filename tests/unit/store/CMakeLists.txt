sluice_test(store THREADED sluice_store)
target_compile_definitions(store_test PRIVATE RUN_POSTGRES="${PROJECT_SOURCE_DIR}/scripts/lib/run-postgres")
