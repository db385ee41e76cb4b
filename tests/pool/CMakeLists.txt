qeep_tests(pool)
