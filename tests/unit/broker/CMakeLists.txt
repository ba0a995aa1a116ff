sluice_test(broker THREADED sluice_broker sluice_async)
