qeep_tests(draw)
