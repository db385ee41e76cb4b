qeep_tests(cli)
