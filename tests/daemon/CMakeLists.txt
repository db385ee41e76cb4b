qeep_tests(daemon)
