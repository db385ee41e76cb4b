qeep_find(libsodium)
qeep_find(libcrypto)
qeep_find(sqlite3)
qeep_find(fmt)
qeep_find(tomlplusplus)
find_package(nlohmann_json REQUIRED GLOBAL)

qeep_module(base PkgConfig::libsodium PkgConfig::sqlite3 PkgConfig::fmt
            nlohmann_json::nlohmann_json Threads::Threads)
target_link_libraries(qeep_base PRIVATE PkgConfig::tomlplusplus)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS QEEP_VERSION="${PROJECT_VERSION}")
qeep_compile_in_batches(qeep_base
                        "aes|bytes|ctr_drbg|database|fingerprint|json_hex|log|ranks|table_reader")
