qeep_tests(health)
