qeep_tests(feed)
target_sources(feed_tests PRIVATE simulation/simulation_test.cpp)
