qeep_tests(sources)
