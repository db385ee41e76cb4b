qeep_find(libdivsufsort)
find_package(BZip2 REQUIRED)
find_package(Boost REQUIRED)

qeep_module(health qeep_base PkgConfig::libdivsufsort BZip2::BZip2 Boost::headers)
qeep_compile_in_batches(qeep_health "kernels|spectrum|linear_complexity")
