qeep_tests(beacon)
qeep_constant_time_test(beacon qeep_beacon)
