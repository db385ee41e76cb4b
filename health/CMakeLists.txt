qeep_find(libdivsufsort)
find_package(BZip2 REQUIRED)
find_package(Boost REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

qeep_module(health qeep_base PkgConfig::libdivsufsort BZip2::BZip2 Boost::headers)
target_link_libraries(qeep_health PRIVATE Eigen3::Eigen)
qeep_compile_in_batches(qeep_health "fourier|kernels|linear_complexity|spectrum")
# It includes kernels_over.h for other instructions than kernels.cpp does.
set_source_files_properties(monitor/kernels_avx2.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
