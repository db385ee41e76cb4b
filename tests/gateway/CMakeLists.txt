qeep_tests(gateway)
qeep_constant_time_test(base64 qeep_gateway)
