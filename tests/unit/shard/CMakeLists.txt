sluice_test(shard sluice_broker)
