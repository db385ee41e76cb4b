qeep_find(liburing)
qeep_find(libcurl)

qeep_module(sources qeep_base PkgConfig::liburing PkgConfig::libcurl)
qeep_compile_in_batches(qeep_sources)
