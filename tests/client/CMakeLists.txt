qeep_tests(client)

# tests/programs/test_library.py runs this one.
add_executable(library_user library_user.cpp)
target_link_libraries(library_user PRIVATE libqeep qeep_base PkgConfig::libcrypto)
set_target_properties(library_user PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
