sluice_test(model sluice_model)
