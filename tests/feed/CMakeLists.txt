qeep_tests(feed MORE_SOURCES)
target_sources(feed_tests PRIVATE simulation/simulation_test.cpp)
