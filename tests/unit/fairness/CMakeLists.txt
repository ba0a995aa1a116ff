sluice_test(fairness sluice_broker)
