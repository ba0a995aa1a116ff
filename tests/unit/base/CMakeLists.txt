sluice_test(base sluice_crypto)
