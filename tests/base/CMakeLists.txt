qeep_tests(base)
