qeep_tests(base PkgConfig::libcrypto)
qeep_constant_time_test(drbg qeep_base)
