qeep_tests(keys qeep_test_vectors)
