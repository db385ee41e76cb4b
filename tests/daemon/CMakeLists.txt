qeep_tests(daemon)

add_executable(simulation_tests simulation/simulation_test.cpp)
set_target_properties(simulation_tests PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(simulation_tests PRIVATE qeep_daemon qeep_test_support)
gtest_discover_tests(simulation_tests DISCOVERY_MODE PRE_TEST)
