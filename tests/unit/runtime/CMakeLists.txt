sluice_test(runtime THREADED sluice_runtime)
