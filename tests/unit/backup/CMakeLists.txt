sluice_test(backup sluice_backup)
