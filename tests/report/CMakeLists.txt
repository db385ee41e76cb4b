qeep_tests(report)
