qeep_tests(beacon)
