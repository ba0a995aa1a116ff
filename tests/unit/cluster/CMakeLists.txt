sluice_test(cluster THREADED sluice_cluster)
