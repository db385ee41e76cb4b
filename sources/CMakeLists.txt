qeep_find(liburing)
qeep_find(libcurl)
qeep_find(sndfile)

qeep_module(sources qeep_base PkgConfig::liburing PkgConfig::libcurl PkgConfig::sndfile)
qeep_compile_in_batches(qeep_sources)
