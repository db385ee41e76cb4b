find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_compile_options(-Og)  # Tests compile in half the time; the modules stay as released.
qeep_precompile(test_headers ${QEEP_COMMON_HEADERS} <random> <gmock/gmock.h> <rapidcheck.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)
add_custom_target(unit_tests)
add_subdirectory(support)
add_subdirectory(vectors)

# Makes <module>_tests from the *_test.cpp files of the current folder, linked to the module and
# the remaining arguments.
function(qeep_tests module)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${module}_tests ${sources})
  set_target_properties(${module}_tests PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${module}_tests PRIVATE qeep_${module} qeep_test_support ${ARGN})
  add_dependencies(unit_tests ${module}_tests)
  qeep_compile_in_batches(${module}_tests)
  qeep_use_precompiled(${module}_tests)
  gtest_discover_tests(${module}_tests DISCOVERY_MODE PRE_TEST)
endfunction()

# Runs <name>_constant_time.cpp, linked to the remaining arguments, under Valgrind, which runs
# neither sanitizers nor programs of another architecture.
function(qeep_constant_time_test name)
  if(QEEP_SANITIZERS OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  set(program ${name}_constant_time)
  add_executable(${program} ${program}.cpp)
  set_target_properties(${program} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${program} PRIVATE ${ARGN})
  add_dependencies(unit_tests ${program})
  add_test(NAME ConstantTime.${name} COMMAND valgrind -q $<TARGET_FILE:${program}>)
endfunction()

add_subdirectory(base)
add_subdirectory(protocol)
add_subdirectory(sources)
add_subdirectory(health)
add_subdirectory(pool)
add_subdirectory(feed)
add_subdirectory(report)
add_subdirectory(vrfd)
add_subdirectory(keys)
if(QEEP_BEACON)
  add_subdirectory(beacon)
endif()
add_subdirectory(draw)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(gateway)
