sluice_test(simulation sluice_cluster)

# The longest test starts first, so that the others run beside it.
set_tests_properties(simulation PROPERTIES COST 1000)
