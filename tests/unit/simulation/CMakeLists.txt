sluice_test(simulation sluice_broker)
