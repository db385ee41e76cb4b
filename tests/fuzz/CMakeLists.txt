file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz ${sources})
qeep_expose(fuzz tests/fuzz)
target_link_libraries(fuzz PRIVATE qeep_cli qeep_daemon)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

# Keeps those sources of a module that match `pattern` (INCLUDE), or the others (EXCLUDE).
function(qeep_filter_sources module mode pattern)
  get_target_property(kept qeep_${module} SOURCES)
  list(FILTER kept ${mode} REGEX "/${module}/(${pattern})")
  set_target_properties(qeep_${module} PROPERTIES SOURCES "${kept}")
endfunction()

# Instrumented code is slow to compile, so what no parser needs is left out.
if(QEEP_FUZZ)
  qeep_filter_sources(cli INCLUDE "batch|output")
  qeep_filter_sources(client EXCLUDE "library/")
  qeep_filter_sources(daemon EXCLUDE "daemon|feeds/|kernel_feed|process|services/sources_")
  qeep_filter_sources(sources EXCLUDE "files/|cpu_")
  target_compile_options(qeep_health PRIVATE -O0)  # Only its reports run.
endif()
