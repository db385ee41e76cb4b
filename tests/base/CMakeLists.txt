qeep_tests(base PkgConfig::libcrypto)

# Valgrind runs neither sanitizers nor programs of another architecture.
if(NOT QEEP_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
  add_executable(drbg_constant_time drbg_constant_time.cpp)
  set_target_properties(drbg_constant_time PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(drbg_constant_time PRIVATE qeep_base)
  add_dependencies(unit_tests drbg_constant_time)
  add_test(NAME ConstantTime.drbg COMMAND valgrind -q $<TARGET_FILE:drbg_constant_time>)
endif()
