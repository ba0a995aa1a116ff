sluice_test(backup sluice_backup sluice_broker)
