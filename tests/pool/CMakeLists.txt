qeep_tests(pool)
qeep_constant_time_test(toeplitz qeep_pool)
