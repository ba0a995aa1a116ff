sluice_test(http THREADED sluice_http)
