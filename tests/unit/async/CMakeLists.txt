sluice_test(async THREADED sluice_async)
