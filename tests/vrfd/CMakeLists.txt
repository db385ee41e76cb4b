qeep_tests(vrfd MORE_SOURCES qeep_test_vectors)
target_sources(vrfd_tests PRIVATE arithmetic.cpp arithmetic_avx2.cpp)
# The fields are tested as they are compiled for release.
set_property(SOURCE arithmetic.cpp arithmetic_avx2.cpp APPEND PROPERTY COMPILE_OPTIONS
             $<$<CONFIG:Release>:-O2>)
set_property(SOURCE arithmetic.cpp arithmetic_avx2.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
qeep_uses_avx2_header(arithmetic_avx2.cpp)

# Valgrind runs neither sanitizers nor programs of another architecture.
if(NOT QEEP_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
  add_executable(constant_time constant_time.cpp)
  set_target_properties(constant_time PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(constant_time PRIVATE qeep_vrfd)
  add_dependencies(unit_tests constant_time)

  foreach(backend portable mulx avx2)
    foreach(leak none branch index)
      add_test(NAME ConstantTime.${backend}.leak_${leak}
               COMMAND sh -c "$0 ${backend} probe && valgrind -q $0 ${backend} ${leak}"
                       $<TARGET_FILE:constant_time>)
      set_tests_properties(ConstantTime.${backend}.leak_${leak} PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
  endforeach()
endif()
