sluice_test(base THREADED sluice_runtime)
