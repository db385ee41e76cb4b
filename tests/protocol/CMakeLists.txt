qeep_tests(protocol)
