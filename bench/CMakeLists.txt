find_package(benchmark REQUIRED)

# Makes build/bench/<name> from <name>.cpp, linked to the remaining arguments.
function(qeep_benchmark name)
  add_executable(bench_${name} ${name}.cpp)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  target_link_libraries(bench_${name} PRIVATE benchmark::benchmark ${ARGN})
endfunction()

qeep_benchmark(assess qeep_health)
qeep_benchmark(gate qeep_health)
qeep_benchmark(vrf qeep_vrfd)
qeep_benchmark(vrf_programs qeep_client)
add_dependencies(bench_vrf_programs qeep qeepd)
qeep_benchmark(library libqeep qeep_client)
add_dependencies(bench_library qeepd)
qeep_benchmark(idle qeep_client)
add_dependencies(bench_idle qeepd)
