sluice_test(store THREADED sluice_store)
