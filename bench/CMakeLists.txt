find_package(benchmark REQUIRED)
pkg_check_modules(cryptopp REQUIRED IMPORTED_TARGET QUIET libcrypto++)

# Makes build/bench/<name> from <name>.cpp, linked to the remaining arguments.
function(qeep_benchmark name)
  add_executable(bench_${name} ${name}.cpp)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  target_link_libraries(bench_${name} PRIVATE benchmark::benchmark ${ARGN})
  if(qeep_client IN_LIST ARGN)
    add_dependencies(bench_${name} qeep qeepd)
  endif()
endfunction()

qeep_benchmark(assess qeep_health)
qeep_benchmark(experiment qeep_client qeep_vrfd)
qeep_benchmark(gate qeep_health)
qeep_benchmark(generators qeep_client libqeep PkgConfig::cryptopp PkgConfig::libcrypto)
qeep_benchmark(idle qeep_client)
qeep_benchmark(keys qeep_vrfd)
qeep_benchmark(library qeep_client libqeep)
qeep_benchmark(socket qeep_client)
qeep_benchmark(vrf qeep_vrfd)
qeep_benchmark(vrf_programs qeep_client)
