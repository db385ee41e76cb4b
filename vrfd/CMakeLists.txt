find_package(Boost REQUIRED)

qeep_module(vrfd qeep_base PkgConfig::libcrypto)
target_link_libraries(qeep_vrfd PRIVATE Boost::headers)

# GCC takes the target from a pragma in edwards/avx2.h, which Clang does not know. Lint only reads
# the code, and reads it along with the rest of its target.
function(qeep_uses_avx2_header source)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
     AND (QEEP_FUZZ OR NOT CMAKE_UNITY_BUILD))
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -mavx2)
  endif()
endfunction()
qeep_uses_avx2_header(edwards/avx2.cpp)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 loses track of the length of a short Boost cpp_int, and raises these falsely.
  set_property(SOURCE cardano/leader_threshold.cpp PROPERTY COMPILE_OPTIONS
               -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
endif()
qeep_compile_in_batches(qeep_vrfd "edwards/|leader_threshold")
