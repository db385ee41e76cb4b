cmake_minimum_required(VERSION 3.25)
project(qeep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Tested, provable randomness from quantum random number generators")

option(QEEP_TESTS "Build the tests" ON)
option(QEEP_BENCHMARKS "Build the benchmarks" ON)
option(QEEP_FUZZ "Build only what the fuzzer needs; see scripts/fuzz" OFF)
option(QEEP_WERROR "Treat compiler warnings as errors" OFF)
set(QEEP_SANITIZERS "" CACHE STRING "What to pass to -fsanitize=")

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Modules.cmake)

add_subdirectory(base)
add_subdirectory(sources)
add_subdirectory(health)
add_subdirectory(pool)
add_subdirectory(vrfd)
add_subdirectory(daemon)
add_subdirectory(client)
add_subdirectory(cli)
include(cmake/Install.cmake)

if(QEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")  # For scripts/fuzz, and for scripts/lint to read.
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()
if(QEEP_BENCHMARKS)
  add_subdirectory(bench)
endif()
