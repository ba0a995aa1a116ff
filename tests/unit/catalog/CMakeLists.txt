sluice_test(catalog sluice_catalog)
