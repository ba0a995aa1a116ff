sluice_test(oci sluice_oci)
