qeep_module(test_support qeep_base GTest::gmock rapidcheck)
target_sources(qeep_test_support PRIVATE main.cpp)
target_compile_definitions(qeep_test_support PRIVATE QEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
