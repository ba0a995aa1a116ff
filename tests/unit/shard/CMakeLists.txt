sluice_test(shard sluice_shard)
