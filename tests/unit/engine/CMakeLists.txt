sluice_test(engine sluice_engine sluice_crypto)
